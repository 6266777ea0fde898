#pragma once

// The parts that `optimize` puts in order.

#include "lite/Pass.h"

namespace graphkiln::optimizer {

extern const Pass chooseLayoutsPass;
extern const Pass inferShapesPass;
extern const Pass mergeDuplicatesPass;
extern const Pass narrowIndicesPass;
extern const Pass propagateIntoSubgraphsPass;
extern const Pass pruneSubgraphsPass;
extern const Pass shareSizesPass;

/// Groups of rewrites. Those of an exact group change no bit of any result.
namespace group {
/// Finds functions that arrive spelled out, before other rewrites blur them.
constexpr const char *recognize = "recognize";
/// Exact.
constexpr const char *simplify = "simplify";
constexpr const char *fuse = "fuse";
/// These two would get in the way of the groups above. The first is exact.
constexpr const char *simplifyLate = "simplify-late";
constexpr const char *fuseLate = "fuse-late";
/// Takes what no neighbour could absorb.
constexpr const char *fuseLast = "fuse-last";
} // namespace group

} // namespace graphkiln::optimizer
