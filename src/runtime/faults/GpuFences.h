#pragma once

// LiteRT's accelerator takes more ops than are known to be right on it, and no option in a file
// holds one back. But the runtime shows no delegate a subgraph whose name has a certain prefix.

#include "builder/Builder.h"
#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Hides from delegates each op that is to stay off the GPU, and each subgraph that the GPU cannot
/// prepare. Run it last, on ops that are ordered for the delegate.
extern const Pass fenceOffGpu;

/// The same real numbers, by an op that the GPU takes and does not drop.
Value copyOnGpu(Builder &b, Value value);

bool isHiddenFromDelegates(FuncOp function);
/// Whether the op is an IF that only calls a subgraph, to hide it or to show it.
bool isFence(Operation *op);

} // namespace graphkiln::runtime
