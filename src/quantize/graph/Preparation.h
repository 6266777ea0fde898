#pragma once

#include "lite/Ops.h"

namespace graphkiln::quantize {

/// Brings a module into the form that the quantiser works on, without changing what it computes:
/// weights of float ops in float32, one caller for each subgraph, and for integer activations, ops
/// that have integer kernels.
void prepare(ModuleOp module, bool forIntegerActivations);

} // namespace graphkiln::quantize
