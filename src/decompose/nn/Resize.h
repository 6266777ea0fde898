#pragma once

#include "builder/Builder.h"

namespace graphkiln::nn {

enum class Interpolation : uint8_t { Nearest, Linear, Cubic };

/// Where output element `i` lies in the input, with `scale` as output length over input length.
enum class Coordinates : uint8_t {
  Asymmetric,         ///< `i / scale`
  AlignCorners,       ///< `i * (input - 1) / (output - 1)`
  HalfPixel,          ///< `(i + 0.5) / scale - 0.5`
  HalfPixelUnshifted, ///< `(i + 0.5) / scale`
  HalfPixelOrZero,    ///< As `HalfPixel`, but 0 if the output has one element.
  HalfPixelSymmetric, ///< As `HalfPixel`, but centred when the output length was rounded.
};

enum class Rounding : uint8_t { Floor, Ceil, HalfUp, HalfDown };

struct ResizedAxis {
  int64_t axis = 0;
  /// An int32 scalar.
  Value size;
  /// A float scalar, where the scale is not the ratio of the lengths.
  Value scale;
};

struct Resize {
  Interpolation interpolation = Interpolation::Nearest;
  Coordinates coordinates = Coordinates::Asymmetric;
  /// For `Nearest`.
  Rounding rounding = Rounding::Floor;
  /// For `Nearest`: a position on the border of two elements falls as it does in ONNX Runtime,
  /// which divides by the scale where the runtime's op multiplies by its inverse.
  bool exactTies = false;
  double cubicCoefficient = -0.75;
  /// Rounds a cubic's fractional position to this many steps, as a table of weights does.
  int64_t cubicSteps = 0;
  /// Gives no weight to elements beyond the edges, rather than repeating the edge.
  bool excludeOutside = false;
  /// Widens the filter when shrinking. Needs static sizes.
  bool antialias = false;
};

/// Resizes any axes. The runtime's own ops are used, with transposes if need be, where they give
/// the same result. All but `Nearest` take and give float32.
Value resize(Builder &b, Value input, ArrayRef<ResizedAxis> axes, const Resize &how);

/// Reads an axis at a vector of positions. A `shrink` below 1 widens the filter.
Value interpolate(Builder &b, Value input, int64_t axis, Value positions, const Resize &how,
                  double shrink = 1);

/// Keys' cubic, whose free coefficient is `a`, at distances that are not negative.
Value cubicWeights(Builder &b, Value distance, double a);

/// Replaces an axis by weighted sums of its elements. `indices` and `weights` are [taps, length].
Value resample(Builder &b, Value input, int64_t axis, Value indices, Value weights);

} // namespace graphkiln::nn
