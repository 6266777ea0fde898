#pragma once

#include "driver/Conversion.h"
#include "driver/build/Cache.h"

namespace graphkiln::build {

/// As `convert`, but variants of one model that have the same calibration data calibrate once.
Conversion convertSharingStatistics(const Cache &cache, const Source &source, Settings settings);

} // namespace graphkiln::build
