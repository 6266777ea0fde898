#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

extern const Pass deferSubgraphs;

} // namespace graphkiln::runtime
