#pragma once

#include "lite/Ops.h"

namespace graphkiln::legal {

/// Gives each result of `function` a tensor that an op writes for it alone. A tensor has one name,
/// and the runtime lets a subgraph's results share memory with those of its caller.
void separateOutputs(FuncOp function);

} // namespace graphkiln::legal
