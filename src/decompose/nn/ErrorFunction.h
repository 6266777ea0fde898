#pragma once

#include "builder/Builder.h"

namespace graphkiln::nn {

Value erf(Builder &b, Value x);
/// Keeps its relative accuracy far into the tail.
Value erfc(Builder &b, Value x);
Value erfinv(Builder &b, Value x);
/// The quantile function of the standard normal distribution.
Value normalQuantile(Builder &b, Value p);

/// The `x` of which `result` is `erf(b, x)` or `erfc(b, x)`, or null. Both are built so that
/// no rewrite changes them, and neither hides a factor or a sign of its argument.
Value matchErf(Value result);
Value matchErfc(Value result);

} // namespace graphkiln::nn
