#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// Of the file, and of the arena.
constexpr uint64_t mostMicroBytes = std::numeric_limits<int32_t>::max();

struct ArenaOptions {
  std::optional<uint64_t> mostBytes;
  bool embedsPlan = true;
};

/// The last change of a module for Micro. Returns the bytes that its tensors need, and refuses more
/// than the bound.
int64_t arrangeArena(ModuleOp module, const ArenaOptions &options, bool isQuantized);

} // namespace graphkiln::runtime
