#pragma once

#include "driver/Settings.h"
#include "target/Target.h"

namespace graphkiln {

FlagGroup targetFlags();

/// Refuses flags that do not go with the target.
target::Target targetOf(const Settings &settings);

} // namespace graphkiln
