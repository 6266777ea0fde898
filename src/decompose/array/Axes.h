#pragma once

// Sizes, positions and reshapes that work for static and dynamic shapes alike. Sizes are int32.

#include "builder/Builder.h"

namespace graphkiln::array {

/// A vector of the sizes of the axes from `begin` up to `end`.
Value sizesOf(Builder &b, Value input, int64_t begin, int64_t end);
/// An int32 vector of scalars and vectors.
inline Value vectorOf(Builder &b, ArrayRef<Value> parts) {
  return b.vector(SmallVector<Operand>(parts));
}
/// A scalar, the product of those sizes.
Value countOf(Builder &b, Value input, int64_t begin, int64_t end);
Value countOf(Builder &b, Value input);

Value flatten(Builder &b, Value input);
/// Merges neighbouring axes: each number says how many go into one axis of the result, and 0 makes
/// an axis of size 1.
Value mergeAxes(Builder &b, Value input, ArrayRef<int64_t> groups);
/// Merges the first `count` axes into one.
Value mergeLeadingAxes(Builder &b, Value input, int64_t count);
/// Puts `before` axes of size 1 in front, and `after` behind.
Value withUnitAxes(Builder &b, Value input, int64_t before, int64_t after);

/// 0, 1, 2... along one axis of `like`, with size 1 on the others.
Value positionsAlong(Builder &b, Value like, int64_t axis);
/// Zero, false or the empty string.
Value zeroScalar(Builder &b, DType dtype);
Value zerosLike(Builder &b, Value like);
/// The lowest and the highest value of a type. For floats they are the infinities.
Value lowestScalar(Builder &b, DType dtype);
Value highestScalar(Builder &b, DType dtype);

/// Overwrites `target` with `rows`, from row `start` on.
Value withRowsAt(Builder &b, Value target, Value rows, Value start);
Value reverse(Builder &b, Value input, int64_t axis);
/// Moves elements `shift` places toward the end of an axis, and the last ones to its start.
Value roll(Builder &b, Value input, int64_t axis, Value shift);

/// Counted from the start, in order, and each once.
Ints sortedAxes(Ints axes, Value of);
/// Drops every axis of size 1. Which those are may show only at run time.
Value squeezeAll(Builder &b, Value input);
/// The same bits as another type.
Value bitsAs(Builder &b, Value x, DType type);

} // namespace graphkiln::array
