#pragma once

#include "support/Text.h"

namespace graphkiln::runtime {

/// Memory that is held from the time `first` to the time `last`, both included.
struct Block {
  int64_t bytes = 0;
  int64_t first = 0, last = 0;
  int64_t offset = 0;
};

/// Gives the blocks offsets at which no two that are held at once overlap, and returns the end of
/// the highest. Every offset is a sum or a difference of sizes, and so keeps their alignment.
int64_t packBlocks(MutableArrayRef<Block> blocks);

} // namespace graphkiln::runtime
