#pragma once

#include "quantize/Network.h"

namespace graphkiln::quantize {

/// The calibration examples in two parts. The second is a fifth of each data set. It depends on
/// nothing but that set's size, so that saved statistics suit every later use.
struct Split {
  explicit Split(ArrayRef<Example> examples);

  /// At most `most` held-out examples, and those of each entry function that has none held out.
  Examples toMeasure(size_t most) const;

  Examples used;
  Examples heldOut;

private:
  ArrayRef<Example> all;
};

} // namespace graphkiln::quantize
