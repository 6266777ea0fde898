#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// WHILE compares shapes after one step to learn whether they change, but overlooks a first axis
/// that goes from 0 to 1, and then fails. This gives each loop that may grow from nothing a further
/// value, whose change it does notice.
void revealGrowingLoops(ModuleOp module);

} // namespace graphkiln::runtime
