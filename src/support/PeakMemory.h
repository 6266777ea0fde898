#pragma once

#include <cstdint>

namespace graphkiln {

/// The most memory that this process has held. A child starts from what it inherits.
int64_t peakResidentBytes();

} // namespace graphkiln
