#pragma once

#include "lite/Ops.h"

namespace graphkiln {

/// Makes the module smaller and faster. Float results may round differently, unless the module
/// computes with quantised numbers: then every result keeps its bits.
void optimize(ModuleOp module);

} // namespace graphkiln
