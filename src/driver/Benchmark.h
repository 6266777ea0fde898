#pragma once

#include "driver/Commands.h"

namespace graphkiln {

std::vector<const FlagGroup *> benchmarkFlags();

/// Times a .tflite file as it is, and any other model as `convert` would write it.
Inspection benchmarkModel(const Source &source, const Settings &settings);

} // namespace graphkiln
