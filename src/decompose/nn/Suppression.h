#pragma once

#include "builder/Builder.h"

namespace graphkiln::nn {

/// All are scalars: the first is int32, the others float32.
struct Suppression {
  Value maxCount;
  Value iouThreshold;
  /// Only higher scores are kept. Null keeps all.
  Value scoreThreshold;
  /// For soft suppression, or null.
  Value sigma;
};

struct Selection {
  /// int32, best first, padded with zeros to `maxCount`.
  Value indices;
  /// Padded likewise.
  Value scores;
  /// An int32 scalar.
  Value count;
};

/// Non-maximum suppression of boxes [n, 4], given by two opposite corners, with scores [n].
/// A box goes when its overlap with a better one is above the threshold.
Selection suppressBoxes(Builder &b, Value boxes, Value scores, const Suppression &limits);
/// The same with the overlaps [n, n] given.
Selection suppressOverlaps(Builder &b, Value overlaps, Value scores, const Suppression &limits);

} // namespace graphkiln::nn
