#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Lets the model run when a size turns out to be 0. The optimiser would undo some of its forms.
extern const Pass guardEmptyTensors;

} // namespace graphkiln::runtime
