#pragma once

// What the runtime's kernels ask of an op's operands.

#include "builder/Rewrite.h"

namespace graphkiln::legal {

/// The operands that have the kernel's element type, as opposed to indices, sizes and conditions.
SmallVector<unsigned> dataOperands(Operation *op);
/// The operands of `op`, with `change` applied to those that hold data.
Values mapData(Operation *op, function_ref<Value(Value)> change);

/// The element type of a builtin's typed operand, or null if its kernel takes that type.
Type rejectedType(Operation *op);
/// Whether an operand that holds indices or sizes has a type that the kernel does not read.
bool hasRejectedIndexType(Operation *op, unsigned operand);
/// Whether the op reads or writes a tensor of a rank above its kernel's limit.
bool exceedsRank(Operation *op);
/// Whether the op may broadcast at a rank above its kernel's limit.
bool exceedsBroadcastRank(Operation *op);

/// Whether the op only copies, picks or repeats elements, and so works alike for every type.
bool onlyMovesData(Operation *op);

} // namespace graphkiln::legal
