#pragma once

// What running a model may cost when nobody has asked for it.

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// Work is counted in elements written, about a nanosecond each. This much is 100 billion
/// multiply-accumulates, and their results.
constexpr double affordableWork = 4e9;

/// `elements` is what the op gave where its type has dynamic sizes.
double workOf(Value result, int64_t elements);

/// The most bytes of one computed tensor, so that a small model cannot ask for much memory.
uint64_t affordableTensor(ModuleOp module);

/// Whether one run takes at most `mostWork`, and has no tensor above `affordableTensor`.
bool runsWithin(ModuleOp module, double mostWork);

/// Also bounds the weights, of which the check holds several copies.
bool isAffordable(ModuleOp module);

} // namespace graphkiln::runtime
