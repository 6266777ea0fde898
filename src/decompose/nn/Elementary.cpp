#include "decompose/nn/Elementary.h"

namespace graphkiln::nn {
namespace {

using lite::dtypeOf;
using std::numbers::ln2;

/// Above this, `x * x + 1` rounds to `x * x`.
constexpr double huge = 1e4;

Value sqrt(Builder &b, Value x) { return b.op<lite::SqrtOp>(x); }
Value log(Builder &b, Value x) { return b.op<lite::LogOp>(x); }

Value withSignOf(Builder &b, Value x, Value magnitude) {
  return b.select(b.less(x, 0), negate(b, magnitude), magnitude);
}

/// `sqrt(1 - x^2)` without cancellation.
Value otherLeg(Builder &b, Value x) { return sqrt(b, b.mul(b.sub(1, x), b.add(x, 1))); }

/// The runtime's own division stops at the largest float, and models test for division by zero.
double leastInfinite(Value x) {
  return x.getDefiningOp<lite::DivOp>() ? std::numeric_limits<float>::max() : infinity;
}

Value powerBySquaring(Builder &b, Value x, uint64_t exponent) {
  Value result;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1)
      result = result ? b.mul(result, x) : x;
    if (exponent > 1)
      x = b.mul(x, x);
  }
  return result ? result : filledLike(b, x, 1);
}

/// Any larger exponent overflows, except for the bases 0, 1 and -1, where only its parity counts.
/// A negative one leaves a fraction, and so 0, except for 1 and -1.
Value integerPower(Builder &b, Value x, Value y) {
  Value exponent = b.minimum(y, b.add(b.floorMod(y, 2), 62));
  Value bits = b.cast(exponent, DType::Int32);
  Value result = b.cast(b.logicalOr(b.greaterEqual(y, 0), b.equal(absolute(b, x), 1)), dtypeOf(x));
  for (int64_t bit = 1; bit < 64; bit *= 2) {
    result = b.mul(result, b.select(b.greaterEqual(b.floorMod(bits, 2 * bit), bit), x, 1));
    x = b.mul(x, x);
  }
  return result;
}

} // namespace

Value polynomial(Builder &b, Value x, ArrayRef<double> coefficients) {
  Operand sum = coefficients.front();
  for (double coefficient : coefficients.drop_front())
    sum = b.add(b.mul(x, sum), coefficient);
  return sum.value;
}

Value filledLike(Builder &b, Value x, double number) {
  return b.fill(b.shape(x), b.scalarLike(x, number));
}

Value negate(Builder &b, Value x) {
  return isInteger(dtypeOf(x)) ? b.sub(0, x) : b.op<lite::NegOp>(x);
}

Value absolute(Builder &b, Value x) {
  if (isUnsigned(dtypeOf(x)))
    return x;
  return isInteger(dtypeOf(x)) ? b.maximum(x, negate(b, x)) : b.op<lite::AbsOp>(x);
}

Value sign(Builder &b, Value x) {
  if (isFloat(dtypeOf(x)))
    return b.select(isNan(b, x), x, b.op<lite::SignOp>(x));
  return b.minimum(isUnsigned(dtypeOf(x)) ? x : b.maximum(x, -1), 1);
}

Value isNan(Builder &b, Value x) { return b.notEqual(x, x); }
Value isInf(Builder &b, Value x) { return b.greaterEqual(absolute(b, x), leastInfinite(x)); }
Value isFinite(Builder &b, Value x) { return b.less(absolute(b, x), leastInfinite(x)); }

Value roundAwayFromZero(Builder &b, Value x) {
  return b.mul(sign(b, x), b.op<lite::FloorOp>(b.add(absolute(b, x), 0.5)));
}

Value truncate(Builder &b, Value x) {
  return b.select(b.less(x, 0), b.op<lite::CeilOp>(x), b.op<lite::FloorOp>(x));
}

Value truncatedDivide(Builder &b, Value x, Value y) {
  return isFloat(dtypeOf(x)) ? truncate(b, b.div(x, y)) : b.div(x, y);
}

Value truncatedRemainder(Builder &b, Value x, Value y) {
  if (isFloat(dtypeOf(x)))
    return withSignOf(b, x, b.floorMod(absolute(b, x), absolute(b, y)));
  Value floored = b.floorMod(x, y);
  if (isUnsigned(dtypeOf(x)))
    return floored;
  Value wrongSign = b.logicalAnd(b.notEqual(floored, 0), b.notEqual(b.less(x, 0), b.less(y, 0)));
  return b.select(wrongSign, b.sub(floored, y), floored);
}

Value power(Builder &b, Value x, Value y) {
  if (isFloat(dtypeOf(x)))
    return b.binary<lite::PowOp>(x, y);
  std::optional<double> exponent = lite::splatOf(y);
  if (exponent && *exponent >= 0 && *exponent < 64 && lite::shapeOf(x).hasRank() &&
      broadcast(lite::shapeOf(x), lite::shapeOf(y)) == lite::shapeOf(x))
    return powerBySquaring(b, x, static_cast<uint64_t>(*exponent));
  // The kernel for int32 fails on a negative exponent, and does not wrap around.
  return integerPower(b, x, y);
}

// Near zero, 1 + x would round x away, so the series of 2 atanh(x / (2 + x)) is used.
Value log1p(Builder &b, Value x) {
  Value s = b.div(x, b.add(x, 2));
  Value series = b.mul(s, polynomial(b, b.op<lite::SquareOp>(s), {2.0 / 5, 2.0 / 3, 2}));
  return b.select(b.less(absolute(b, x), 0.15), series, log(b, b.add(x, 1)));
}

Value expm1(Builder &b, Value x) {
  return b.mul(b.op<lite::TanhOp>(b.mul(x, 0.5)), b.add(b.op<lite::ExpOp>(x), 1));
}

Value tan(Builder &b, Value x) { return b.div(b.op<lite::SinOp>(x), b.op<lite::CosOp>(x)); }
Value asin(Builder &b, Value x) { return atan2(b, x, otherLeg(b, x)); }
Value acos(Builder &b, Value x) { return atan2(b, otherLeg(b, x), x); }
Value atan(Builder &b, Value x) { return b.op<lite::Atan2Op>({x, filledLike(b, x, 1)}); }

Value atan2(Builder &b, Value y, Value x) {
  if (lite::shapeOf(x) != lite::shapeOf(y)) {
    Value shape = b.shape(b.add(x, y));
    y = b.broadcastTo(y, shape);
    x = b.broadcastTo(x, shape);
  }
  return b.op<lite::Atan2Op>({y, x});
}

Value sinh(Builder &b, Value x) {
  Value ratio = b.op<lite::TanhOp>(x);
  return b.mul(ratio, cosh(b, x));
}

// Halving inside the exponent delays overflow to where the result itself overflows.
Value cosh(Builder &b, Value x) {
  Value half = b.op<lite::ExpOp>(b.sub(absolute(b, x), ln2));
  return b.add(half, b.div(0.25, half));
}

Value asinh(Builder &b, Value x) {
  Value size = absolute(b, x);
  Value square = b.op<lite::SquareOp>(x);
  Value moderate = log1p(b, b.add(size, b.div(square, b.add(sqrt(b, b.add(square, 1)), 1))));
  return withSignOf(b, x, b.select(b.greater(size, huge), b.add(log(b, size), ln2), moderate));
}

Value acosh(Builder &b, Value x) {
  Value excess = b.sub(x, 1);
  Value moderate = log1p(b, b.add(excess, b.mul(sqrt(b, excess), sqrt(b, b.add(x, 1)))));
  return b.select(b.greater(x, huge), b.add(log(b, x), ln2), moderate);
}

Value atanh(Builder &b, Value x) {
  Value size = absolute(b, x);
  Value result = b.mul(log1p(b, b.div(b.mul(size, 2), b.sub(1, size))), 0.5);
  // The runtime's division stops at the largest float, whose logarithm is small.
  return withSignOf(b, x, b.select(b.equal(size, 1), infinity, result));
}

} // namespace graphkiln::nn
