#pragma once

// What the formats that put channels first have in common. Images are [batch, channels,
// spatial...].

#include "decompose/nn/Window.h"

namespace graphkiln::nn {

/// [in, out / groups, spatial...]  ->  [out, spatial..., in / groups]
Value transposedFilter(Builder &b, Value filter, int64_t groups);

/// Adds each of the columns [batch, channels * window, windows] into the place of the padded image
/// that its window covers.
Value columnsToImage(Builder &b, Value columns, ArrayRef<int64_t> image, ArrayRef<WindowAxis> axes);

/// The channels go by row in the block, column, then depth, unless `hasDepthFirst`.
Value depthToSpace(Builder &b, Value image, int64_t block, bool hasDepthFirst);
Value spaceToDepth(Builder &b, Value image, int64_t block, bool hasDepthFirst);

} // namespace graphkiln::nn
