#pragma once

// The `sparsity` attribute of a `lite.stored` is a dictionary: the int32 arrays `traversal_order`
// and `block_map`, and `levels`. Each level is a dictionary of either `dense_size`, or the int32
// arrays `segments` and `indices`.

#include "lite/Ops.h"

namespace graphkiln::lite {

constexpr llvm::StringLiteral sparsityAttr = "sparsity";

/// The value of a sparse constant. Refuses any other `lite.stored`, and indices that do not fit.
Tensor densified(StoredOp stored);

} // namespace graphkiln::lite
