#pragma once

#include "support/Error.h"

namespace graphkiln {

/// Sizes come from untrusted files, so their arithmetic refuses to overflow.
inline int64_t checkedMul(int64_t a, int64_t b) {
  int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), "a size overflows 64 bits");
  return result;
}

inline int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t result = 0;
  require(!__builtin_add_overflow(a, b, &result), "a size overflows 64 bits");
  return result;
}

/// For a size, an axis or a count from a file. Two such can be added or multiplied unchecked.
template <typename... Pieces> int64_t within32Bits(int64_t number, const Pieces &...holder) {
  require(number >= INT32_MIN && number <= INT32_MAX, holder..., " holds ", number,
          ", which is out of range");
  return number;
}

inline int64_t product(ArrayRef<int64_t> values) {
  int64_t result = 1;
  for (int64_t value : values)
    result = checkedMul(result, value);
  return result;
}

/// For `a >= 0` and `b > 0`.
inline int64_t ceilDiv(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

/// Maps an axis in `[-rank, rank)` to `[0, rank)`.
inline int64_t normalizeAxis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

/// `begin, begin + 1, ..., end - 1`.
inline Ints sequence(int64_t begin, int64_t end) {
  Ints result;
  for (int64_t i = begin; i < end; ++i)
    result.push_back(i);
  return result;
}

} // namespace graphkiln
