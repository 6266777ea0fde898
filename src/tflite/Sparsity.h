#pragma once

// The `sparsity` attribute of a `lite.stored` is a dictionary: the int32 arrays `traversal_order`
// and `block_map`, and `levels`. Each level is a dictionary of either `dense_size`, or the int32
// arrays `segments` and `indices`.

#include "tflite/Format.h"

namespace graphkiln::tflite {

constexpr llvm::StringLiteral sparsityAttr = "sparsity";

mlir::DictionaryAttr readSparsity(MLIRContext *context, const schema::Sparsity &sparsity);
/// Null if the constant is not sparse.
Offset<schema::Sparsity> writeSparsity(FlatBufferBuilder &builder, lite::StoredOp stored);

} // namespace graphkiln::tflite
