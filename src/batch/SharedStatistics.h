#pragma once

#include "batch/Cache.h"
#include "driver/Conversion.h"

namespace graphkiln::batch {

/// As `convert`, but variants of one model that have the same calibration data calibrate once.
Conversion convertSharingStatistics(const Cache &cache, const Source &source,
                                    const Settings &settings);

} // namespace graphkiln::batch
