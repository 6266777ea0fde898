#pragma once

// What the runtime's kernels ask of an op's operands.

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

} // namespace graphkiln::runtime
