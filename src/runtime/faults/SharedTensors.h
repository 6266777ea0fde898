#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Copies a tensor where the runtime would overwrite it although another op still reads it. Run it
/// after the last rewrite, since any of them can make such a tensor, or take the copy away.
extern const Pass protectSharedTensors;

} // namespace graphkiln::runtime
