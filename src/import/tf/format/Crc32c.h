#pragma once

#include "support/Text.h"

namespace graphkiln::tf {

/// The Castagnoli checksum of `content`, continuing from that of what came before.
uint32_t crc32c(StringRef content, uint32_t before = 0);

/// A checksum as checkpoints store it.
uint32_t masked(uint32_t checksum);

} // namespace graphkiln::tf
