#include "decompose/nn/Complex.h"

#include "decompose/array/Axes.h"
#include "decompose/nn/Elementary.h"

namespace graphkiln::nn {
namespace {

/// The larger of the parts' sizes, by which to divide before squaring. Never zero.
Value scaleOf(Builder &b, Complex x) {
  Value real = absolute(b, x.real);
  return b.maximum(b.maximum(real, absolute(b, x.imag)), std::numeric_limits<float>::min());
}

Value squaredMagnitude(Builder &b, Complex x) {
  return b.add(b.op<lite::SquareOp>(x.real), b.op<lite::SquareOp>(x.imag));
}

} // namespace

Complex splitComplex(Builder &b, Value x) {
  if (!isComplex(lite::dtypeOf(x)))
    return {x, array::zerosLike(b, x)};
  auto bitcast = x.getDefiningOp<lite::BitcastOp>();
  auto pack = bitcast ? bitcast.getInput().getDefiningOp<lite::PackOp>() : lite::PackOp();
  if (pack && lite::dtypeOf(pack.getOutput()) == DType::Float32 &&
      (pack.getAxis() == -1 || pack.getAxis() == lite::rankOf(x)))
    return {pack->getOperand(0), pack->getOperand(1)};
  return {b.op<lite::RealOp>(x), b.op<lite::ImagOp>(x)};
}

Value joinComplex(Builder &b, Complex x) {
  if (lite::shapeOf(x.real) != lite::shapeOf(x.imag)) {
    Value shape = b.shape(b.add(x.real, x.imag));
    x = {b.broadcastTo(x.real, shape), b.broadcastTo(x.imag, shape)};
  }
  return b.typedOp<lite::BitcastOp>(b.type(DType::Complex64), b.pack({x.real, x.imag}, -1));
}

Complex multiply(Builder &b, Complex x, Complex y) {
  return {b.sub(b.mul(x.real, y.real), b.mul(x.imag, y.imag)),
          b.add(b.mul(x.real, y.imag), b.mul(x.imag, y.real))};
}

Complex divide(Builder &b, Complex x, Complex y) {
  Value scale = scaleOf(b, y);
  Complex unit{b.div(y.real, scale), b.div(y.imag, scale)};
  Value divisor = b.mul(squaredMagnitude(b, unit), scale);
  Complex numerator = multiply(b, x, conjugate(b, unit));
  return {b.div(numerator.real, divisor), b.div(numerator.imag, divisor)};
}

Complex conjugate(Builder &b, Complex x) { return {x.real, negate(b, x.imag)}; }

Complex exponential(Builder &b, Complex x) {
  Value size = b.op<lite::ExpOp>(x.real);
  return {b.mul(size, b.op<lite::CosOp>(x.imag)), b.mul(size, b.op<lite::SinOp>(x.imag))};
}

Complex logarithm(Builder &b, Complex x) {
  return {b.op<lite::LogOp>(magnitude(b, x)), atan2(b, x.imag, x.real)};
}

// The larger part comes from a sum of positive numbers, and the smaller one from the larger.
Complex squareRoot(Builder &b, Complex x) {
  Value larger = b.op<lite::SqrtOp>(b.mul(b.add(magnitude(b, x), absolute(b, x.real)), 0.5));
  Value smaller = b.select(b.equal(larger, 0), 0, b.div(absolute(b, x.imag), b.mul(larger, 2)));
  Value left = b.less(x.real, 0);
  Value imag = b.select(left, larger, smaller);
  return {b.select(left, smaller, larger), b.select(b.less(x.imag, 0), negate(b, imag), imag)};
}

Value magnitude(Builder &b, Complex x) { return b.op<lite::ComplexAbsOp>(joinComplex(b, x)); }

} // namespace graphkiln::nn
