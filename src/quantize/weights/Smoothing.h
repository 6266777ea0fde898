#pragma once

#include "quantize/Options.h"
#include "quantize/calibration/Statistics.h"

namespace graphkiln::quantize {

/// The tensors whose channels `smoothLayers` needs to know, each with their number.
llvm::MapVector<Value, int64_t> findSmoothableTensors(ModuleOp module);

/// Where a layer meets activations that are not rounded to 8 bits, a scale and a shift for each
/// channel cost next to nothing. This puts them before such layers and after them, so that every
/// channel gets its share of the grid, and has the weights make up for them. The module of
/// `statistics` computes what it did, and `statistics` go on describing it.
void smoothLayers(Statistics &statistics, const Options &options);

} // namespace graphkiln::quantize
