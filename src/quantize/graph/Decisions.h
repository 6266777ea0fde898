#pragma once

#include "lite/Ops.h"

namespace graphkiln::quantize {

/// Whether a tree soon compares what `op` gives, so that even its last bit matters.
bool leadsToTree(Operation *op);

} // namespace graphkiln::quantize
