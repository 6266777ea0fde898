#pragma once

// The custom ops that Micro has kernels for.

#include "tflite/State.h"

namespace graphkiln::runtime {

constexpr StringRef detectionCode = "TFLite_Detection_PostProcess";
using tflite::circularBufferCode;

inline bool isCustom(Operation *op, StringRef code) {
  auto custom = llvm::dyn_cast_if_present<lite::CustomOp>(op);
  return custom && custom.getCode() == code;
}

/// A count or a flag among the options of a custom op; 0 if it is not there. Refuses damaged
/// options, and a number that is negative or beyond 32 bits.
int64_t customCount(Operation *op, const char *name);
float customReal(Operation *op, const char *name);

/// Refuses a detection op whose tensors and options do not fit each other, or Micro's kernel.
void requireDetectionShapes(Operation *op);
/// Lets the evaluator run the module's detection op, for the rest of the job.
void defineDetectionKernel(ModuleOp module);

} // namespace graphkiln::runtime
