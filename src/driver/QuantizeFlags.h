#pragma once

#include "driver/Settings.h"
#include "quantize/Options.h"
#include "quantize/files/SampleFiles.h"

namespace graphkiln {

FlagGroup quantizeFlags();

quantize::PortTypes portTypes(const Settings &settings);
/// Nothing without `--quantize`. Refuses flags that contradict each other or would have no effect.
std::optional<quantize::Options> quantizeOptions(const Settings &settings);
quantize::ImageOptions imageOptions(const Settings &settings);

} // namespace graphkiln
