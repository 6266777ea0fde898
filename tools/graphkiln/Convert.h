#pragma once

#include "Command.h"

namespace graphkiln::cli {

/// The command `convert`.
int runConvert(const Settings &settings);

} // namespace graphkiln::cli
