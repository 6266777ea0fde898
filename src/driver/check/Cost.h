#pragma once

// What a check may cost when nobody has asked for it.

#include "lite/Ops.h"

namespace graphkiln {

/// Work is counted in elements written, about a nanosecond or two each.
constexpr double cheapWork = 32e6;
constexpr uint64_t cheapAllocation = 64 << 20;

/// `elements` is what the op gave where its type has dynamic sizes.
double workOf(Value result, int64_t elements);

/// Whether checking `module` takes only some tens of milliseconds and of megabytes.
bool isCheapToCheck(ModuleOp module);

} // namespace graphkiln
