#pragma once

// Functions of a float that are built on the exponential. Unlike the C library's they vectorise,
// and are the same on every system. Each is within a few units in the last place.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace graphkiln::eval::approx {

/// `e^x` as `2^power * (1 + rest)`, for `x` between -150 and 150.
struct SplitExponential {
  [[gnu::always_inline]] explicit SplitExponential(float x) {
    // Adding this leaves the nearest whole number in the lowest bits.
    constexpr float rounder = 0x1.8p23F;
    // The logarithm of 2, in a part whose multiples are exact and a small remainder.
    constexpr float coarse = 355.0F / 512;
    constexpr auto fine = static_cast<float>(std::numbers::ln2 - coarse);
    float shifted = x * std::numbers::log2e_v<float> + rounder, whole = shifted - rounder;
    power =
        static_cast<int32_t>(std::bit_cast<uint32_t>(shifted) - std::bit_cast<uint32_t>(rounder));
    float r = x - whole * coarse - whole * fine;
    float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
    rest = r + r * r * (0.5F + r * (1.0F / 6 + r * tail));
  }

  int32_t power;
  float rest;
};

inline float powerOfTwo(int32_t exponent) {
  return std::bit_cast<float>((static_cast<uint32_t>(exponent) + 127) << 23U);
}

/// A NaN stays one.
inline float bounded(float x, float low, float high) {
  x = low > x ? low : x;
  return high < x ? high : x;
}

[[gnu::always_inline]] inline float exp(float x) {
  constexpr float vanishing = -104, overflowing = 89;
  SplitExponential split(bounded(x, vanishing, overflowing));
  // Reaching zero by underflow would be slow. Two factors reach the subnormal numbers.
  float mantissa = x < vanishing ? 0 : 1 + split.rest;
  int32_t half = split.power >> 1;
  return mantissa * powerOfTwo(half) * powerOfTwo(split.power - half);
}

/// `e^x - 1`, where `x` counts as 20 at most.
[[gnu::always_inline]] inline float boundedExpm1(float x) {
  SplitExponential split(bounded(x, -20, 20));
  float scale = powerOfTwo(split.power);
  return split.rest * scale + (scale - 1);
}

[[gnu::always_inline]] inline float elu(float x) { return x < 0 ? boundedExpm1(x) : x; }

[[gnu::always_inline]] inline float tanh(float x) {
  float grown = boundedExpm1(2 * std::abs(x));
  return std::copysign(grown / (grown + 2), x);
}

/// Its relative error grows with `x * x`, where the result is tiny.
[[gnu::always_inline]] inline float erfc(float x) {
  // A minimax fit of `erfc(z) * exp(z * z) / t` on [0, 9], from the highest power of `t` down.
  constexpr std::array fit = {-0.0586373906F, 0.282458071F,   -0.482789109F,
                              0.272983661F,   -0.0230930056F, 0.20117655F,
                              0.243490248F,   0.282321387F,   0.282089548F};
  float t = 2 / (2 + std::abs(x)), sum = 0;
#pragma clang loop unroll(full)
  for (float coefficient : fit)
    sum = sum * t + coefficient;
  float upper = sum * t * exp(-x * x);
  return x < 0 ? 2 - upper : upper;
}

inline double exp(double x) { return std::exp(x); }
inline double elu(double x) { return x < 0 ? std::expm1(x) : x; }
inline double tanh(double x) { return std::tanh(x); }
inline double erfc(double x) { return std::erfc(x); }

template <typename T> [[gnu::always_inline]] inline T logistic(T x) { return 1 / (1 + exp(-x)); }

} // namespace graphkiln::eval::approx
