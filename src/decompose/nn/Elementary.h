#pragma once

// Elementary functions that the runtime lacks, accurate over the whole range of float32.

#include "builder/Builder.h"

namespace graphkiln::nn {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// Coefficients go from the highest power down.
Value polynomial(Builder &b, Value x, ArrayRef<double> coefficients);
/// The same shape as `x`, filled with `number`.
Value filledLike(Builder &b, Value x, double number);

/// Also for the integers that the runtime's ops do not take.
Value negate(Builder &b, Value x);
Value absolute(Builder &b, Value x);
Value sign(Builder &b, Value x);

Value isNan(Builder &b, Value x);
Value isInf(Builder &b, Value x);
Value isFinite(Builder &b, Value x);
inline Value clamp(Builder &b, Value x, Operand low, Operand high) {
  return b.minimum(b.maximum(x, low), high);
}
/// To the nearest, as C's `round`.
Value roundAwayFromZero(Builder &b, Value x);
/// Rounds toward zero.
Value truncate(Builder &b, Value x);
/// Rounds the quotient toward zero. For integers too.
Value truncatedDivide(Builder &b, Value x, Value y);
/// C's `%` and `fmod`: the result has the sign of `x`.
Value truncatedRemainder(Builder &b, Value x, Value y);
/// For integers too.
Value power(Builder &b, Value x, Value y);

Value log1p(Builder &b, Value x);
Value expm1(Builder &b, Value x);
Value tan(Builder &b, Value x);
Value asin(Builder &b, Value x);
Value acos(Builder &b, Value x);
Value atan(Builder &b, Value x);
/// Broadcasts, unlike the runtime's op.
Value atan2(Builder &b, Value y, Value x);
Value sinh(Builder &b, Value x);
Value cosh(Builder &b, Value x);
Value asinh(Builder &b, Value x);
Value acosh(Builder &b, Value x);
Value atanh(Builder &b, Value x);

// The gamma function and its relatives.
Value logGamma(Builder &b, Value x);
Value digamma(Builder &b, Value x);
/// The `n`th derivative of `digamma`.
Value polygamma(Builder &b, Value n, Value x);
/// Hurwitz's function: the sum of `(q + k)^-s` over all `k` from 0.
Value zeta(Builder &b, Value s, Value q);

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

// Bit operations on integers of any width, from arithmetic where the runtime has no op.
Value bitwiseNot(Builder &b, Value x);
Value bitwiseAnd(Builder &b, Value x, Value y);
Value bitwiseOr(Builder &b, Value x, Value y);
Value bitwiseXor(Builder &b, Value x, Value y);
/// Counts are clamped to one less than the width of the type.
Value shiftLeft(Builder &b, Value x, Value count);
Value shiftRight(Builder &b, Value x, Value count);
/// The number of set bits, as uint8.
Value populationCount(Builder &b, Value x);

} // namespace graphkiln::nn
