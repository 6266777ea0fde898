#pragma once

// Matrices lie in the last two axes, after any batch axes.

#include "builder/Builder.h"

namespace graphkiln::array {

/// `column - row` for each element of a matrix, as an int32 `[rows, columns]`.
Value diagonalOffsets(Builder &b, Value matrices);
/// Zeroes the elements whose `column - row` is below `lowest` or above `highest`. Each is an
/// integer scalar, or null for no bound.
Value keepDiagonals(Builder &b, Value matrices, Value lowest, Value highest);
Value transposeMatrices(Builder &b, Value matrices);

// These take float32. A singular matrix has determinant 0, and gives the others infinities or NaN.

Value determinant(Builder &b, Value matrices);
/// The sign of the determinant, and the logarithm of its magnitude.
std::pair<Value, Value> logDeterminant(Builder &b, Value matrices);
Value inverse(Builder &b, Value matrices);
/// The `x` of `matrices * x = rhs`. Both have the same batch axes.
Value solve(Builder &b, Value matrices, Value rhs);
/// Likewise, reading only the lower or the upper triangle. The batch axes broadcast.
Value solveTriangular(Builder &b, Value matrices, Value rhs, bool lower);
/// The lower factor, from the lower triangle.
Value cholesky(Builder &b, Value matrices);
/// In descending order.
Value singularValues(Builder &b, Value matrices);

} // namespace graphkiln::array
