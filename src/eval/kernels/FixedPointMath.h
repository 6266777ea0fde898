#pragma once

#include <cstdint>

namespace graphkiln::eval {

/// The approximations that LiteRT's integer softmax and LSTM use, bit for bit. Numbers have `bits`
/// bits with the sign; arguments have `integerBits` before the point, and results none.
class FixedPointMath {
public:
  explicit constexpr FixedPointMath(int bits) : fraction(bits - 1) {}

  /// For `x <= 0`.
  int64_t exp(int64_t x, int integerBits) const;
  /// `1 / (1 + x)`, for `x` in [0, 1].
  int64_t reciprocalOfOnePlus(int64_t x) const;
  int64_t logistic(int64_t x, int integerBits) const;
  int64_t tanh(int64_t x, int integerBits) const;

private:
  int64_t one() const { return (int64_t{1} << fraction) - 1; }
  int64_t constant(double value, int integerBits = 0) const;
  int64_t saturated(int64_t x) const;
  int64_t product(int64_t a, int64_t b) const;
  int64_t expNearZero(int64_t x) const;
  int64_t twoOverOnePlus(int64_t x) const;

  int fraction;
};

} // namespace graphkiln::eval
