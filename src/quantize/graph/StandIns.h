#pragma once

// Ops without an integer kernel that several 16-bit ops can stand in for.

#include "quantize/graph/Activations.h"

namespace graphkiln::quantize {

/// A cast of integers or flags that 16 bits hold, or a sine or a cosine of moderate angles.
bool hasStandIn(Operation *op, const Ranges &ranges);

/// The result of such an op of the float module, computed where the builder stands.
Value buildStandIn(Builder &b, Operation *op, Activations &activations);

} // namespace graphkiln::quantize
