#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

namespace graphkiln::eval {

/// The start of two matrices, for `to[row][column] = from[column][row]`.
template <typename T> struct Strip {
  const T *from;
  int64_t fromStride;
  T *to;
  int64_t toStride;

  Strip at(int64_t row, int64_t column) const {
    return {from + column * fromStride + row, fromStride, to + row * toStride + column, toStride};
  }
};

constexpr int64_t wordsInCacheLine = 16;

/// Transposes `wordsInCacheLine` columns of as many rows as fill vectors, and returns that number.
/// With `hasNext`, as many columns follow.
int64_t transposeWords(const Strip<uint32_t> &strip, int64_t rows, bool hasNext);

/// A cache line of each row at a time.
template <typename T> void transposeStrip(const Strip<T> &strip, int64_t rows, int64_t columns) {
  for (int64_t left = 0; left < columns; left += wordsInCacheLine) {
    int64_t right = std::min(left + wordsInCacheLine, columns);
    int64_t row = 0;
    if constexpr (std::same_as<T, uint32_t>)
      if (right - left == wordsInCacheLine)
        row = transposeWords(strip.at(0, left), rows, right + wordsInCacheLine <= columns);
    for (; row < rows; ++row)
      for (int64_t column = left; column < right; ++column)
        strip.to[row * strip.toStride + column] = strip.from[column * strip.fromStride + row];
  }
}

} // namespace graphkiln::eval
