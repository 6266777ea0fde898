#pragma once

// Convolutions over one to three spatial axes of [batch, spatial..., channels]. A bias may be null.

#include "decompose/nn/Window.h"

namespace graphkiln::nn {

/// The filter is [out, spatial..., in / groups]. One input channel per group is depthwise.
Value convolution(Builder &b, Value input, Value filter, Value bias, const Window &window,
                  int64_t groups = 1);

/// The filter is [spatial..., in * multiplier].
Value depthwiseConvolution(Builder &b, Value input, Value filter, Value bias, const Window &window,
                           int64_t multiplier);

/// The gradient of `convolution` with respect to its input. The filter is
/// [out, spatial..., in / groups], where `out` counts the channels of this result.
/// `outputSizes` has an int32 scalar for each spatial axis. Explicit padding says how much of the
/// full result is cut from the start; the end is cut, or extended with zeros, to fit the size.
Value transposedConvolution(Builder &b, Value input, Value filter, Value bias, const Window &window,
                            ArrayRef<Value> outputSizes, int64_t groups = 1);

} // namespace graphkiln::nn
