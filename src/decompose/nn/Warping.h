#pragma once

// Layers that read [batch, channels, spatial...] between its pixels.

#include "decompose/nn/Sampling.h"
#include "decompose/nn/Window.h"

namespace graphkiln::nn {

/// The grid [batch, spatial..., axes] runs from -1 to 1, and lists the last axis first.
Value gridSample(Builder &b, Value x, Value grid, const Sampler &sampler);
/// Such a grid, for images whose `sizes` are int32 scalars.
Value affineGrid(Builder &b, Value theta, ArrayRef<Value> sizes, bool alignCorners);

struct Deformation {
  Value offsets;
  /// May be null.
  Value mask;
  int64_t groups = 1;
};

/// The filter is [out, in / groups, spatial...]. The bias may be null.
Value deformableConvolution(Builder &b, Value x, Value filter, Value bias, const Deformation &how,
                            const Window &window, int64_t groups);

} // namespace graphkiln::nn
