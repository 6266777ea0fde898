#pragma once

#include "lite/Ops.h"

namespace graphkiln::quantize {

/// Turns float ops that lie between dequantisations and a quantisation, as a quantisation-aware
/// model has them, into integer ops on exactly those grids. What no kernel computes stays float.
void fuseTrainedRanges(ModuleOp module);

} // namespace graphkiln::quantize
