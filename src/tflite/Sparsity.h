#pragma once

// Converts between the tables of a sparse tensor and the attribute that lite/Sparse.h describes.

#include "tflite/Format.h"

namespace graphkiln::tflite {

mlir::DictionaryAttr readSparsity(MLIRContext *context, const schema::Sparsity &sparsity);
/// Null if the constant is not sparse.
Offset<schema::Sparsity> writeSparsity(FlatBufferBuilder &builder, lite::StoredOp stored);

} // namespace graphkiln::tflite
