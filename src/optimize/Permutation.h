#pragma once

// As for TRANSPOSE, axis `i` of a permuted tensor is axis `permutation[i]` of the original.

#include "lite/Shape.h"

namespace graphkiln::optimizer {

template <typename Range> auto permuted(const Range &values, ArrayRef<int64_t> permutation) {
  return llvm::map_to_vector(permutation, [&](int64_t axis) { return values[axis]; });
}

Ints inverse(ArrayRef<int64_t> permutation);
bool isIdentity(ArrayRef<int64_t> permutation);
/// Whether both leave the elements of `shape` in the same order, as they differ in unit axes only.
bool sameOrder(const lite::Shape &shape, ArrayRef<int64_t> a, ArrayRef<int64_t> b);
/// Whether the permutation amounts to a reshape.
bool keepsOrder(const lite::Shape &shape, ArrayRef<int64_t> permutation);

/// What the permutation does to the other axes, once `dropped` are gone from both sides.
Ints withoutAxes(ArrayRef<int64_t> permutation, ArrayRef<int64_t> dropped);

/// The permutation of `to` that orders the elements as `permutation` orders those of `from`, where
/// one is a reshape of the other. There is none if it separates axes that the reshape mixes.
std::optional<Ints> acrossReshape(const lite::Shape &from, const lite::Shape &to,
                                  ArrayRef<int64_t> permutation);

} // namespace graphkiln::optimizer
