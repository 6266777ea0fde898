#pragma once

// LiteRT's integer arithmetic.

#include "eval/Kernel.h"

namespace graphkiln::eval {

/// `x / 2^shift`, with halves rounded away from zero, for a shift of 0 to 31.
inline int32_t roundingShift(int32_t x, int32_t shift) {
  auto mask = static_cast<int32_t>((uint32_t{1} << shift) - 1);
  return (x >> shift) + ((x & mask) > (mask >> 1) + (x < 0 ? 1 : 0) ? 1 : 0);
}

/// `a * b / 2^31`, with halves rounded up.
inline int32_t highProduct(int32_t a, int32_t b) {
  return static_cast<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
}

/// A real factor as `mantissa * 2^(exponent - 31)`.
struct Multiplier {
  explicit Multiplier(double factor = 0);

  /// Rounds twice, as the runtime does.
  int32_t operator()(int32_t x) const {
    auto scaled = static_cast<int32_t>(static_cast<uint32_t>(x) << std::max(exponent, 0));
    return roundingShift(highProduct(scaled, mantissa), std::max(-exponent, 0));
  }
  /// For the 64-bit sums of 16-bit ops, which use only 15 bits of the mantissa.
  int64_t timesWide(int64_t x) const {
    int64_t reduced = std::min<int64_t>((int64_t{mantissa} + (1 << 15)) >> 16, 0x7FFF);
    int shift = std::max(15 - exponent, 1);
    uint64_t rounded = static_cast<uint64_t>(x) * reduced + (uint64_t{1} << (shift - 1));
    return static_cast<int64_t>(rounded) >> shift;
  }

  int32_t mantissa = 0;
  int32_t exponent = 0;
};

/// How a tensor is quantised, if it has one scale.
struct Affine {
  /// Refuses any other value. The limits are those of its storage, narrowed by `activation`.
  explicit Affine(Type type, lite::Activation activation = lite::Activation::None);
  explicit Affine(Value value, lite::Activation activation = lite::Activation::None)
      : Affine(value.getType(), activation) {}

  /// The stored integer for `steps` from the zero point.
  template <typename T> int32_t store(T steps) const {
    T low = lowest - zeroPoint, high = highest - zeroPoint;
    steps = steps > low ? steps : low;
    return static_cast<int32_t>(steps < high ? steps : high) + zeroPoint;
  }
  /// Narrows the limits to the real interval `[low, high]`.
  void clampTo(float low, float high);

  float scale;
  int32_t zeroPoint, lowest, highest;
};

/// Integer kernels work on this many int32 at a time, which stay in the fastest cache.
constexpr int64_t blockLength = 1024;
using Block = std::array<int32_t, blockLength>;

/// Reads the steps of a quantised operand from its zero point.
class StepReader {
public:
  StepReader(const KernelCall &call, unsigned operand);
  /// From the element `start` on. A `stride` of 0 repeats that element; any other must be 1.
  void operator()(int64_t start, int64_t stride, MutableArrayRef<int32_t> steps) const;

private:
  const Tensor &stored;
  int32_t zeroPoint;
};

/// Allocates the first result, and fills it from steps, saturating them.
class StepWriter {
public:
  StepWriter(const KernelCall &call, const Affine &affine);
  void operator()(int64_t start, ArrayRef<int32_t> steps) const;

private:
  const Tensor &stored;
  Affine affine;
};

/// All steps of a quantised operand from its zero point, as int32 or float32.
Tensor centeredInput(const KernelCall &call, unsigned operand, DType type = DType::Int32);
/// Narrows int32 `stored` to the first result.
void setStored(const KernelCall &call, const Tensor &stored);

/// Runs a quantised function of one operand from a lookup table, and returns true, if the runtime
/// has a table for this op and type.
bool applyFromTable(const KernelCall &call, function_ref<float(float)> function);

/// A function of an int16, as 512 straight pieces.
class PiecewiseTable {
public:
  PiecewiseTable(double inputScale, int32_t inputZero, double outputScale,
                 function_ref<double(double)> function);
  /// Saturates `x` to an int16 first.
  int32_t operator()(int64_t x) const;

private:
  std::array<int32_t, 513> knots;
};

} // namespace graphkiln::eval
