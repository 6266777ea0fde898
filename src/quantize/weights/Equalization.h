#pragma once

#include "quantize/calibration/Ranges.h"

namespace graphkiln::quantize {

/// A tensor has one grid, on which its quiet channels get few steps. This makes them louder in the
/// layers that produce them, and quieter again in the weights that read them. The module of
/// `statistics` computes what it did, and `statistics` and `ranges` go on describing it.
void equalizeChannels(Statistics &statistics, Ranges &ranges);

} // namespace graphkiln::quantize
