#pragma once

// For ops that are given their axes as the model runs.

#include "builder/Builder.h"

namespace graphkiln::onnx {

/// Whether a list of axes is known only at run time.
bool areComputed(Value axes);
/// For each of `rank` axes, whether `axes` names it.
Value namedAxes(Builder &b, Value axes, int64_t rank);
/// A scalar for each of `rank` axes: the one of `values` that `axes` gives it, or else `fallback`.
Values forEachAxis(Builder &b, Value axes, ArrayRef<Value> values, int64_t rank, int64_t fallback);
Value squeezeAt(Builder &b, Value x, Value axes);
Value unsqueezeAt(Builder &b, Value x, Value axes);

} // namespace graphkiln::onnx
