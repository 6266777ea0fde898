#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Clamps the input of each QUANTIZE that the graph lets grow until the kernel wraps.
extern const Pass saturateQuantize;

} // namespace graphkiln::runtime
