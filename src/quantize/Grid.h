#pragma once

// The grids of integers that stand for real numbers, and tensors on them.

#include "data/Numbers.h"
#include "lite/Queries.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace graphkiln::quantize {

using data::realValues;
using data::storedValues;
using lite::isFloat32;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// An interval of real numbers; empty until something is included.
struct Range {
  double low = infinity;
  double high = -infinity;

  static Range everything() { return {-infinity, infinity}; }
  bool isEmpty() const { return low > high; }
  bool isFinite() const { return std::isfinite(low) && std::isfinite(high); }
  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  /// The length once zero is included, as it is in every grid.
  double span() const { return std::max(high, 0.0) - std::min(low, 0.0); }
  Range joined(Range other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  Range clampedTo(Range limits) const {
    return {std::clamp(low, limits.low, limits.high), std::clamp(high, limits.low, limits.high)};
  }
};

/// A NaN makes it `everything`.
Range rangeOf(ArrayRef<float> values);

/// The parameters of a quantised type: one scale and zero point, or a pair for each channel.
struct Grid {
  DType storage = DType::Int8;
  SmallVector<double, 1> scales;
  SmallVector<int64_t, 1> zeroPoints;
  /// The axis of the channels, or -1.
  int64_t axis = -1;

  static Grid uniform(DType storage, double scale, int64_t zeroPoint = 0) {
    return {storage, {scale}, {zeroPoint}};
  }
  /// Zero points of 0. A single scale has no axis.
  static Grid symmetric(DType storage, ArrayRef<double> scales, int64_t axis);
  /// The finest grid for activations that covers `range`: asymmetric in 8 bits, symmetric in 16.
  static Grid covering(Range range, DType storage, double leastScale = 0);
  /// Of a tensor type or element type. Nothing for floats and for blockwise scales.
  static std::optional<Grid> of(Type type);
  static std::optional<Grid> of(Value value) { return of(value.getType()); }

  bool isPerTensor() const { return axis < 0; }
  bool isSymmetric() const;
  double scale() const { return scales.front(); }
  int64_t zeroPoint() const { return zeroPoints.front(); }
  /// The real numbers that a per-tensor grid reaches.
  Range reach() const;
  /// The same real numbers in the other 8-bit storage.
  Grid storedAs(DType other) const;
  Type type(MLIRContext *context) const;

  bool operator==(const Grid &) const = default;
};

/// With 1 for each dynamic size.
double elementsOf(Value value);

/// A position below `count`. Steps of the golden ratio cover any range evenly, and never fall in
/// with a period of the data, such as an image's width.
inline int64_t scatteredPosition(int64_t step, int64_t count) {
  double fraction = std::fmod(static_cast<double>(step) * std::numbers::phi, 1.0);
  return static_cast<int64_t>(fraction * static_cast<double>(count));
}

} // namespace graphkiln::quantize
