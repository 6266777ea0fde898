#pragma once

// Interpolates images at positions that another tensor gives.

#include "decompose/nn/Resize.h"

namespace graphkiln::nn {

/// What lies beyond the edges. `Unreached` is for positions that the caller has brought inside.
enum class Outside : uint8_t { Zeros, Border, Reflection, Unreached };

struct Sampler {
  Interpolation interpolation = Interpolation::Linear;
  Outside outside = Outside::Zeros;
  /// Whether the image ends at the centres of its outer pixels, rather than at their edges.
  bool alignCorners = false;
  /// For `Nearest`, whose ties otherwise go to the even side.
  bool roundsAwayFromZero = false;
  /// Takes the largest of the weighted neighbours, rather than their sum.
  bool takesMaximum = false;
  /// A scalar that stands in for the zeros, or null.
  Value fill = {};
};

/// Float32 [batch, spatial..., channels]. Make it outside any loop, as the reshape copies.
struct Images {
  Images(Builder &b, Value images);

  /// [all pixels, channels]
  Value pixels;
  Values sizes;
};

/// Reads the images whose int32 numbers are `owners`, at `positions` in pixels, one for each
/// spatial axis. All broadcast, and the result has the channels after their axes.
Value sample(Builder &b, const Images &images, Value owners, ArrayRef<Value> positions,
             const Sampler &sampler);

} // namespace graphkiln::nn
