#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// For Micro, which has no strings: an output that picks from a list of names gives the position in
/// that list. Shapes must be fixed.
void numberClassLabels(ModuleOp module);

} // namespace graphkiln::runtime
