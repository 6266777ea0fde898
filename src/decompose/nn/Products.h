#pragma once

#include "builder/Builder.h"

namespace graphkiln::nn {

/// NumPy's `matmul`: batch axes broadcast, and a vector is a row on the left or a column on the
/// right. A constant matrix on the right gives a fully connected op. Integers are exact.
Value matMul(Builder &b, Value lhs, Value rhs, bool transposeLhs = false,
             bool transposeRhs = false);

/// NumPy's `einsum`, with ellipses, repeated labels, broadcasting and an implicit output.
Value einsum(Builder &b, StringRef equation, ArrayRef<Value> operands);

} // namespace graphkiln::nn
