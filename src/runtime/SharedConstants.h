#pragma once

#include "runtime/Target.h"

namespace graphkiln::runtime {

/// Where ops inside and outside the delegate read one small dequantised constant, gives those
/// outside a plain copy. Neither side then waits for the other to decode it.
void copySharedConstants(ModuleOp module, const Target &target);

} // namespace graphkiln::runtime
