#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Orders the ops of each function so that the least memory is held at once.
extern const Pass orderForMemoryPass;

} // namespace graphkiln::runtime
