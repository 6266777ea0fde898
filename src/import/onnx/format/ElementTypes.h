#pragma once

#include "decompose/ComputeType.h"

namespace graphkiln::onnx {

/// The type that ONNX gives a number to. Refuses the 8-bit and 4-bit floats.
DType dtypeNumbered(int64_t number);

} // namespace graphkiln::onnx
