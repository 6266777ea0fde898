#pragma once

#include "builder/Builder.h"

namespace graphkiln::tf {

struct BeamResult {
  /// int32 [width, time + 1], best first and padded with -1.
  Value labels;
  /// [width]
  Value logProbabilities;
};

/// TensorFlow's search for the likeliest labels, over the first `length` rows of `scores`. They are
/// [time, classes], and the last class is the blank.
BeamResult searchBeams(Builder &b, Value scores, Value length, int64_t width);

} // namespace graphkiln::tf
