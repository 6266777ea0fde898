#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// Lets the model run when an open size turns out to be 0, or to be wrong for a subgraph that does
/// not run. It adds ops that look idle, so nothing may simplify the module afterwards.
void guardOpenSizes(ModuleOp module);

} // namespace graphkiln::runtime
