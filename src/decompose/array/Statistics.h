#pragma once

#include "decompose/array/Sorting.h"

namespace graphkiln::array {

/// Of float32, without overflow. The axes stay, with size 1.
Value logSumExp(Builder &b, Value x, ArrayRef<int64_t> axes);
Value logSumExp(Builder &b, Value x, Value axes);

Distinct inAscendingOrder(Builder &b, const Distinct &found);

} // namespace graphkiln::array
