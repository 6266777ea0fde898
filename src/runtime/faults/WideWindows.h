#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// Whether a stride, a dilation, the padding or the depth multiplier may exceed the int16 in which
/// the kernels of every release, and of Micro, keep it.
bool hasWideWindow(Operation *op);

} // namespace graphkiln::runtime
