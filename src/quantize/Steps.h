#pragma once

// The changes of a module that need no samples.

#include "quantize/Options.h"

namespace graphkiln::quantize {

/// A float input that is to take integers of a scale that the user knows.
struct QuantizedInput {
  std::string name;
  DType storage = DType::UInt8;
  double scale = 1;
  int64_t zeroPoint = 0;
};

void quantizeInputs(ModuleOp module, ArrayRef<QuantizedInput> inputs);

/// Turns float ops that lie between dequantisations and a quantisation, as a quantisation-aware
/// model has them, into integer ops on exactly those grids. What no kernel computes stays float.
/// `roundsFixedResults` also makes a softmax, a pool or the like integer on the grid that its
/// kernel dictates, where the model has no range for the result or a finer one.
/// Returns whether the model has any trained range.
bool fuseTrainedRanges(ModuleOp module, bool roundsFixedResults);

/// Brings a module into the form that the quantiser works on, without changing what it computes:
/// weights of float ops in float32, one caller for each subgraph, and for integer activations, ops
/// that have integer kernels.
void prepare(ModuleOp module, bool forIntegerActivations);

/// Gives the inputs and outputs that hold real numbers the types asked for, on the grids that the
/// model already has for them. Refuses one that is to be an integer and has no grid.
void setPortTypes(ModuleOp module, const PortTypes &types);

} // namespace graphkiln::quantize
