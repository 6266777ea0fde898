#include "decompose/nn/Normalization.h"

namespace graphkiln::nn {
namespace {

Value inverseRootMeanSquare(Builder &b, Value x, ArrayRef<int64_t> axes, float epsilon) {
  return b.op<lite::RsqrtOp>(b.add(b.reduce<lite::MeanOp>(b.mul(x, x), axes, true), epsilon));
}

} // namespace

Value normalize(Builder &b, Value x, Value mean, Value variance, double epsilon, Value scale,
                Value offset) {
  Value factor = b.op<lite::RsqrtOp>(b.add(variance, epsilon));
  if (scale)
    factor = b.mul(factor, scale);
  if (lite::constantOf(mean))
    return b.add(b.mul(x, factor), b.sub(offset ? Operand(offset) : 0, b.mul(mean, factor)));
  // Subtracting first keeps the precision where the mean is far larger than the deviation.
  Value scaled = b.mul(b.sub(x, mean), factor);
  return offset ? b.add(scaled, offset) : scaled;
}

std::pair<Value, Value> moments(Builder &b, Value x, ArrayRef<int64_t> axes) {
  Value mean = b.reduce<lite::MeanOp>(x, axes, true);
  return {mean, b.reduce<lite::MeanOp>(b.binary<lite::SquaredDifferenceOp>(x, mean), axes, true)};
}

Standardized standardize(Builder &b, Value x, ArrayRef<int64_t> axes, float epsilon) {
  Value mean = b.reduce<lite::MeanOp>(x, axes, true);
  Value centred = b.sub(x, mean);
  Value inverseDeviation = inverseRootMeanSquare(b, centred, axes, epsilon);
  return {b.mul(centred, inverseDeviation), mean, inverseDeviation};
}

Value overRootMeanSquare(Builder &b, Value x, ArrayRef<int64_t> axes, float epsilon) {
  return b.mul(x, inverseRootMeanSquare(b, x, axes, epsilon));
}

} // namespace graphkiln::nn
