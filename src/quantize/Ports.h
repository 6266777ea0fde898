#pragma once

#include "quantize/Options.h"

#include "lite/Ops.h"

namespace graphkiln::quantize {

/// Gives the inputs and outputs that hold real numbers the types asked for, on the grids that the
/// model already has for them. Refuses one that is to be an integer and has no grid.
void setPortTypes(ModuleOp module, const PortTypes &types);

} // namespace graphkiln::quantize
