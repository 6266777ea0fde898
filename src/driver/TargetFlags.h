#pragma once

#include "driver/Settings.h"
#include "runtime/Target.h"

namespace graphkiln {

FlagGroup targetFlags();

/// Refuses flags that do not go with the target.
runtime::Target targetOf(const Settings &settings);

} // namespace graphkiln
