#pragma once

// Which releases have a kernel for a builtin op's types and ranks.

#include "lite/OpInfo.h"

namespace graphkiln::lite {

enum class Reach : uint8_t {
  Record, ///< Each release that has the op's version.
  Latest,
  None,
};

Reach typeReach(mlir::Operation *op);
Reach rankReach(mlir::Operation *op);

/// The record's `maxRank` or `maxBroadcastRank`; 0 if it has neither.
inline int64_t rankLimit(const OpInfo &info) {
  return std::max(info.maxRank, info.maxBroadcastRank);
}
/// The rank which that limit is about: the highest of the op's tensors, or that at which it may
/// broadcast. 0 where there is no limit.
int64_t limitedRank(mlir::Operation *op);

} // namespace graphkiln::lite
