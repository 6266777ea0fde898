#pragma once

#include "support/Tensor.h"

namespace graphkiln::tflite {

/// A tensor's bytes in a file. They are its own, except for strings and types under eight bits.
Bytes encode(const Tensor &tensor);
/// Refuses bytes that do not fill the shape.
Tensor decode(DType type, ArrayRef<int64_t> shape, const Bytes &content);
/// How many bytes `encode` gives.
uint64_t encodedSize(const Tensor &tensor);

} // namespace graphkiln::tflite
