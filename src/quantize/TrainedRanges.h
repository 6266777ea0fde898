#pragma once

#include "lite/Ops.h"

namespace graphkiln::quantize {

/// Turns float ops that lie between dequantisations and a quantisation, as a quantisation-aware
/// model has them, into integer ops on exactly those grids. What no kernel computes stays float.
/// `roundsFixedResults` also makes a softmax, a pool or the like integer on the grid that its
/// kernel dictates, where the model has no range for the result or a finer one.
/// Returns whether the model has any trained range.
bool fuseTrainedRanges(ModuleOp module, bool roundsFixedResults);

} // namespace graphkiln::quantize
