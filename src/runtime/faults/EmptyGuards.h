#pragma once

#include "runtime/faults/OpenSizes.h"

namespace graphkiln::runtime {

/// Puts those of `ops` that fail on an empty tensor into a branch that only real work takes.
void skipEmptyWork(ArrayRef<Operation *> ops);

} // namespace graphkiln::runtime
