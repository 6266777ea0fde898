#pragma once

#include "lite/Ops.h"

namespace graphkiln::tflite {

constexpr StringRef circularBufferCode = "CIRCULAR_BUFFER";

/// Whether the op finds in its result what it left there in the last call. That tensor is a
/// variable in the file, or other tensors would take its memory in between.
inline bool keepsItsResult(Operation *op) {
  auto custom = llvm::dyn_cast_if_present<lite::CustomOp>(op);
  return custom && custom.getCode() == circularBufferCode;
}

} // namespace graphkiln::tflite
