#pragma once

#include "builder/Builder.h"
#include "runtime/faults/Passes.h"

namespace graphkiln::runtime {

/// The same numbers, in memory of their own that the runtime plans ahead.
Value separateCopy(Builder &b, Value value);
/// The same numbers, by an op that no delegate takes.
Value undelegatedCopy(Builder &b, Value value);

/// Gives each result of `function` a tensor that an op writes for it alone. A tensor has one name,
/// and the runtime lets a subgraph's results share memory with those of its caller.
void separateOutputs(FuncOp function);

} // namespace graphkiln::runtime
