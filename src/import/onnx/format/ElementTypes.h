#pragma once

#include "support/DType.h"

namespace graphkiln::onnx {

/// The type that ONNX gives a number to. Refuses the 8-bit and 4-bit floats.
DType dtypeNumbered(int64_t number);

/// The type that a lowering computes in: every float is float32, and integers take whole bytes.
DType computeType(DType type);

} // namespace graphkiln::onnx
