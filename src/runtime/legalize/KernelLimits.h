#pragma once

// What the runtime's kernels ask of an op's operands.

#include "decompose/array/Axes.h"
#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {

constexpr int64_t anyRank = std::numeric_limits<int64_t>::max();

/// The operands that have the kernel's element type, as opposed to indices, sizes and conditions.
SmallVector<unsigned> dataOperands(Operation *op);
/// The operands of `op`, with `change` applied to those that hold data.
Values mapData(Operation *op, function_ref<Value(Value)> change);

/// The element type of a builtin's typed operand, or null if its kernel takes that type.
Type rejectedType(Operation *op);
/// Whether an operand that holds indices or sizes has a type that the kernel does not read.
bool hasRejectedIndexType(Operation *op, unsigned operand);
/// The highest rank that the op's kernel takes, or at which it broadcasts; at most `cap`.
int64_t rankLimit(Operation *op, int64_t cap = anyRank);
bool exceedsRank(Operation *op, int64_t cap = anyRank);
/// What to tell of an op that goes beyond its record.
std::string whyBeyondTypes(Operation *op);
std::string whyBeyondRank(Operation *op);

// A tensor of any rank, seen as `[outer, axis, inner]`.

inline Value viewAround(Builder &b, Value input, int64_t axis) {
  return array::mergeAxes(b, input, {axis, 1, lite::rankOf(input) - axis - 1});
}

/// Gives a view the outer and inner axes of `input` again. The axis between may have gone.
inline Value restoreAround(Builder &b, Value view, Value input, int64_t axis) {
  return b.reshapeTo(view, b.vector({array::sizesOf(b, input, 0, axis),
                                     array::sizesOf(b, view, 1, lite::rankOf(view) - 1),
                                     array::sizesOf(b, input, axis + 1, lite::rankOf(input))}));
}

inline Value alongAxis(Builder &b, Value input, int64_t axis, function_ref<Value(Value)> change) {
  return restoreAround(b, change(viewAround(b, input, axis)), input, axis);
}

} // namespace graphkiln::runtime
