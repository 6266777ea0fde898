#pragma once

// Factorisations of the matrices in the last two axes, with LAPACK's choices of pivots and signs.

#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {

struct LuFactors {
  /// Both triangles in one matrix, without the lower one's diagonal of ones.
  Value packed;
  /// int32: the row, counted from 1, that each step swapped with its own.
  Value pivots;
};
LuFactors factorLu(Builder &b, Value matrices);
/// The `P` of `A = P L U`, with that many rows.
Value permutationMatrix(Builder &b, Value pivots, Value rows);

struct Reflectors {
  /// `R`, and below its diagonal the vectors, without their leading ones.
  Value packed;
  Value scales;
};
Reflectors factorQr(Builder &b, Value matrices);
/// The whole square `Q`.
Value productOfReflectors(Builder &b, const Reflectors &reflectors);

/// `[size, size]`
Value identityMatrix(Builder &b, Value size);
/// With the batch axes that it has in common with `other`.
Value withBatchOf(Builder &b, Value matrices, Value other);

} // namespace graphkiln::torch
