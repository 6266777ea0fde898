#pragma once

#include "builder/Builder.h"

namespace graphkiln {

/// The type that a lowering computes in: every float is float32, and integers take whole bytes.
DType computeType(DType type);

/// A cast to the compute type of `target`. A narrower float is rounded to on the way.
Value roundedTo(Builder &b, Value x, DType target);

} // namespace graphkiln
