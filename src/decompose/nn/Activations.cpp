#include "decompose/nn/Activations.h"

#include "decompose/nn/Elementary.h"

namespace graphkiln::nn {
namespace {

Value alongAxis(Builder &b, const lite::OpInfo &info, Value x, int64_t axis) {
  if (axis == -1)
    return b.create(info, x).front();
  return b.moveAxis(b.create(info, b.moveAxis(x, axis, -1)).front(), -1, axis);
}

/// A bound that is absent is infinite, and one that is not a constant scalar is unknown.
std::optional<double> boundOf(Value bound, double whenAbsent) {
  if (!bound)
    return whenAbsent;
  return lite::shapeOf(bound) == lite::Shape() ? lite::splatOf(bound) : std::nullopt;
}

} // namespace

Value relu(Builder &b, Value x) {
  return isFloat(lite::dtypeOf(x)) ? b.op<lite::ReluOp>(x) : b.maximum(x, 0);
}

Value clip(Builder &b, Value x, Value low, Value high) {
  std::optional<double> from = boundOf(low, -infinity);
  std::optional<double> to = boundOf(high, infinity);
  bool real = isFloat(lite::dtypeOf(x));
  if (real && from == 0 && to == 6)
    return b.op<lite::Relu6Op>(x);
  if (real && from == -1 && to == 1)
    return b.op<lite::ReluN1To1Op>(x);
  if (from != -infinity)
    x = from == 0 ? relu(b, x) : b.maximum(x, low);
  return to == infinity ? x : b.minimum(x, high);
}

Value elu(Builder &b, Value x, double alpha) { return selu(b, x, alpha, 1); }

Value selu(Builder &b, Value x, double alpha, double scale) {
  Value unit = b.op<lite::EluOp>(x);
  if (alpha == 1)
    return scale == 1 ? unit : b.mul(unit, scale);
  return b.add(b.mul(relu(b, x), scale), b.mul(b.minimum(unit, 0), scale * alpha));
}

// max(x, 0) + log(1 + e) with e = exp(-|x|). The logarithm is 2 atanh(e / (2 + e)), by a fitted
// polynomial, so that small results keep their precision.
Value softplus(Builder &b, Value x) {
  Value e = b.op<lite::ExpOp>(negate(b, absolute(b, x)));
  Value s = b.div(e, b.add(e, 2));
  Value factor =
      polynomial(b, b.op<lite::SquareOp>(s), {0.342432263, 0.39586664, 0.666761173, 1.99999966});
  return b.add(relu(b, x), b.mul(s, factor));
}

Value softsign(Builder &b, Value x) { return b.div(x, b.add(absolute(b, x), 1)); }

Value softmax(Builder &b, Value x, int64_t axis) {
  return alongAxis(b, lite::SoftmaxOp::info(), x, axis);
}

Value logSoftmax(Builder &b, Value x, int64_t axis) {
  return alongAxis(b, lite::LogSoftmaxOp::info(), x, axis);
}

} // namespace graphkiln::nn
