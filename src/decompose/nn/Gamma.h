#pragma once

// The gamma function and its relatives.

#include "builder/Builder.h"

namespace graphkiln::nn {

Value logGamma(Builder &b, Value x);
Value digamma(Builder &b, Value x);
/// The `n`th derivative of `digamma`.
Value polygamma(Builder &b, Value n, Value x);
/// Hurwitz's function: the sum of `(q + k)^-s` over all `k` from 0.
Value zeta(Builder &b, Value s, Value q);

} // namespace graphkiln::nn
