#pragma once

#include "quantize/Grid.h"

#include <random>

namespace graphkiln::quantize {

/// How the values of one input are made up, to be as much like real ones as the graph allows.
class Likeness {
public:
  /// `seen` is the range of real values, or empty.
  Likeness(Value input, Range seen);

  /// In the place of the random tensor `plain`. Pictures get edges and areas, ids come from a whole
  /// table, and masks hide nothing.
  Tensor madeLike(const Tensor &plain, std::mt19937_64 &random) const;

private:
  Range seen;
  std::optional<int64_t> colourAxis;
  /// Of the table that the input picks from.
  int64_t rows;
  bool isQuantized, takesBytes;
};

} // namespace graphkiln::quantize
