#pragma once

// Bit operations on integers of any width, from arithmetic where the runtime has no op.

#include "builder/Builder.h"

namespace graphkiln::nn {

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
