#pragma once

#include "builder/Builder.h"

namespace graphkiln::nn {

/// `(x - mean) / sqrt(variance + epsilon) * scale + offset`, as one product and one sum where the
/// rest is constant. All broadcast, and `scale` and `offset` may be null.
Value normalize(Builder &b, Value x, Value mean, Value variance, double epsilon, Value scale,
                Value offset);
/// The mean and the biased variance, with the reduced axes kept.
std::pair<Value, Value> moments(Builder &b, Value x, ArrayRef<int64_t> axes);

struct Standardized {
  Value result, mean, inverseDeviation;
};
/// The core of the layer, group and instance norms, before their scale and offset.
Standardized standardize(Builder &b, Value x, ArrayRef<int64_t> axes, float epsilon);
Value overRootMeanSquare(Builder &b, Value x, ArrayRef<int64_t> axes, float epsilon);

} // namespace graphkiln::nn
