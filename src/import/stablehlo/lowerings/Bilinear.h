#pragma once

#include "import/stablehlo/lowerings/Common.h"

namespace graphkiln::stablehlo {

/// `jax.image.resize` multiplies each axis of an image by a matrix, which takes time with the cube
/// of the side. If `weights` enlarges `axis` linearly when its own `weightsAxis` is summed over,
/// this gives the resized image, with that axis in its place. Else null.
Value asBilinearResize(Builder &b, const Array &image, int64_t axis, const Array &weights,
                       int64_t weightsAxis);

} // namespace graphkiln::stablehlo
