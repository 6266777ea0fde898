#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Adds ops whose results nothing reads, so dead code must not be removed afterwards.
extern const Pass deferSubgraphs;

} // namespace graphkiln::runtime
