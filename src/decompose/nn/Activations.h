#pragma once

#include "builder/Builder.h"

namespace graphkiln::nn {

constexpr double seluAlpha = 1.6732632423543772;
constexpr double seluScale = 1.0507009873554805;

Value relu(Builder &b, Value x);
/// Either bound may be null. Constant bounds give the runtime's own activations where they fit.
Value clip(Builder &b, Value x, Value low, Value high);
Value elu(Builder &b, Value x, double alpha = 1);
Value selu(Builder &b, Value x, double alpha = seluAlpha, double scale = seluScale);
Value softplus(Builder &b, Value x);
Value softsign(Builder &b, Value x);

Value softmax(Builder &b, Value x, int64_t axis = -1);
Value logSoftmax(Builder &b, Value x, int64_t axis = -1);

} // namespace graphkiln::nn
