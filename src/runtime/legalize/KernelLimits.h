#pragma once

// What the runtime's kernels ask of an op's operands.

#include "builder/Rewrite.h"

namespace graphkiln::runtime {

/// The operands that have the kernel's element type, as opposed to indices, sizes and conditions.
SmallVector<unsigned> dataOperands(Operation *op);
/// The operands of `op`, with `change` applied to those that hold data.
Values mapData(Operation *op, function_ref<Value(Value)> change);

/// The element type of a builtin's typed operand, or null if its kernel takes that type.
Type rejectedType(Operation *op);
/// Whether an operand that holds indices or sizes has a type that the kernel does not read.
bool hasRejectedIndexType(Operation *op, unsigned operand);
/// On the module: a rank that takes the place of every higher limit, for a narrower runtime.
constexpr llvm::StringLiteral rankCapAttr = "lite.rank_cap";
/// The highest rank at which the op's kernel broadcasts; 0 if it has no limit.
int64_t broadcastRankLimit(Operation *op);
/// Whether the op reads or writes a tensor of a rank above its kernel's limit.
bool exceedsRank(Operation *op);
/// Whether the op may broadcast at a rank above its kernel's limit.
bool exceedsBroadcastRank(Operation *op);

/// Whether the op only copies, picks or repeats elements, and so works alike for every type.
bool onlyMovesData(Operation *op);

} // namespace graphkiln::runtime
