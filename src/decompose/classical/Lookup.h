#pragma once

#include "builder/Builder.h"

namespace graphkiln::classical {

/// For each element of `x`, as int32: 0 if it is not among the vector `keys`, else its first
/// position there counted from 1. The keys are strings or numbers, and NaN finds NaN.
Value positionAmong(Builder &b, Value x, const Tensor &keys);

/// `table[positions]` for a vector of any type, and positions of any rank.
Value pickFrom(Builder &b, const Tensor &table, Value positions);

} // namespace graphkiln::classical
