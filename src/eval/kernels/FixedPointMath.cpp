#include "eval/kernels/FixedPointMath.h"

#include "eval/kernels/FixedPoint.h"

namespace graphkiln::eval {
namespace {

int64_t halved(int64_t x, int times) { return roundingShift(static_cast<int32_t>(x), times); }

} // namespace

int64_t FixedPointMath::constant(double value, int integerBits) const {
  return std::llround(value * static_cast<double>(int64_t{1} << (fraction - integerBits)));
}

int64_t FixedPointMath::saturated(int64_t x) const { return std::clamp(x, -one() - 1, one()); }

int64_t FixedPointMath::product(int64_t a, int64_t b) const {
  return saturated((a * b + (int64_t{1} << (fraction - 1))) >> fraction);
}

/// For `x` in [-1/4, 0): a Taylor series of degree 4 around -1/8.
int64_t FixedPointMath::expNearZero(int64_t x) const {
  int64_t centre = constant(std::exp(-0.125));
  int64_t offset = x + constant(0.125);
  int64_t square = product(offset, offset);
  int64_t higher = halved(product(square, square), 2) + product(square, offset);
  int64_t series = offset + halved(product(higher, constant(1.0 / 3)) + square, 1);
  return saturated(centre + product(centre, series));
}

int64_t FixedPointMath::exp(int64_t x, int integerBits) const {
  if (x == 0)
    return one();
  if (integerBits > 5 && x < constant(-32, integerBits))
    return 0;
  int64_t quarter = constant(0.25, integerBits);
  int64_t rest = (x & (quarter - 1)) - quarter;
  int64_t result = expNearZero(saturated(rest << integerBits));
  // Each bit of the whole quarters stands for a constant factor.
  int64_t quarters = (rest - x) / quarter;
  for (int bit = 0; bit < std::min(integerBits + 2, 7); ++bit)
    if ((quarters >> bit & 1) != 0)
      result = product(result, constant(std::exp(-0.25 * (1 << bit))));
  return result;
}

/// Three steps of Newton's division. The result has two integer bits.
int64_t FixedPointMath::twoOverOnePlus(int64_t x) const {
  int64_t half = (x + one() + 1) / 2;
  int64_t estimate = constant(48.0 / 17, 2) + product(half, constant(-32.0 / 17, 2));
  for (int step = 0; step < 3; ++step)
    estimate += saturated(product(estimate, constant(1, 2) - product(half, estimate)) * 4);
  return estimate;
}

int64_t FixedPointMath::reciprocalOfOnePlus(int64_t x) const {
  return saturated(twoOverOnePlus(x) * 2);
}

int64_t FixedPointMath::logistic(int64_t x, int integerBits) const {
  if (x == 0)
    return constant(0.5);
  int64_t upper = reciprocalOfOnePlus(exp(-std::abs(x), integerBits));
  return x > 0 ? upper : one() - upper;
}

int64_t FixedPointMath::tanh(int64_t x, int integerBits) const {
  if (x == 0)
    return 0;
  int64_t upper =
      saturated((twoOverOnePlus(exp(-std::abs(x), integerBits + 1)) - constant(1, 2)) * 4);
  return x > 0 ? upper : -upper;
}

} // namespace graphkiln::eval
