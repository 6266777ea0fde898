#pragma once

#include "lite/Ops.h"

namespace graphkiln {

/// Makes the module smaller and faster. Float results may round differently, unless the module
/// computes with quantised numbers: then no arithmetic changes.
void optimize(ModuleOp module);

} // namespace graphkiln
