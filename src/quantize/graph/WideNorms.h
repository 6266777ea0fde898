#pragma once

#include "quantize/calibration/Statistics.h"

namespace graphkiln::quantize {

/// A few of a transformer's rows are far larger than the rest, and 16 bits cannot hold the squares
/// of both. This has the norms that meet such rows bring them to about one size first. The module
/// of `statistics` computes what it did, and some of `examples` are run to describe what is new.
void levelRowsInNorms(Statistics &statistics, ArrayRef<Example> examples);

} // namespace graphkiln::quantize
