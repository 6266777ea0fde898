#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

extern const Pass chunkLoops;

} // namespace graphkiln::runtime
