#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// A bound on the size of the integers or flags in a tensor, from the few ops that lead to it.
double magnitudeOf(Value value);

} // namespace graphkiln::runtime
