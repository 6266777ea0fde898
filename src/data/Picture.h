#pragma once

#include "support/Tensor.h"

namespace graphkiln::data {

/// A JPEG, PNG, WebP or BMP file, recognised by content, as uint8 `[height, width, 4]` in RGBA
/// order and turned upright as its EXIF data says. Refuses a damaged one.
Tensor decodePicture(StringRef content);

/// Part of an axis of a picture, in pixels.
struct Extent {
  double begin, length;
};

/// That part of a picture as float32 `[height, width, 4]`. The filter is bilinear, and widens when
/// it shrinks, as Pillow's does.
Tensor resizePicture(const Tensor &picture, Extent rows, Extent columns, int64_t height,
                     int64_t width);

} // namespace graphkiln::data
