#pragma once

// Pools boxes of [batch, channels, rows, columns] to [boxes, channels, bins...].

#include "builder/Builder.h"

namespace graphkiln::nn {

struct Regions {
  /// [n, 4]: left, top, right and bottom.
  Value boxes;
  /// The int32 number of each box's image.
  Value owners;
  /// Turns the edges into pixels.
  float scale = 1;
  Ints bins;
};

/// From [n, 5], which has the image's number first.
Regions regionsInRows(Builder &b, Value rows, float scale, const Ints &bins);

struct RoiSampling {
  /// Along each side of a bin. Without a positive number, about one for each pixel.
  int64_t samples = 0;
  bool isHalfPixel = true;
  bool takesMaximum = false;
};

Value roiAlign(Builder &b, Value x, const Regions &regions, const RoiSampling &how);
Value maxRoiPool(Builder &b, Value x, const Regions &regions);

} // namespace graphkiln::nn
