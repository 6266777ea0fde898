#pragma once

// A function with `experimental_implements` may only stand in for an op of LiteRT: its body gives
// zeros, and TensorFlow's converter puts the op in its place.

#include "import/tf/format/GraphFile.h"

#include "mlir/IR/OperationSupport.h"

namespace graphkiln::tf {

constexpr llvm::StringLiteral detectionPostProcess = "TFLite_Detection_PostProcess";

struct ImplementedOp {
  StringRef kind;
  mlir::NamedAttrList settings;
};

/// Nothing for a function whose body says what it computes.
std::optional<ImplementedOp> opBehindStub(mlir::MLIRContext *context, const RawFunction &function);

} // namespace graphkiln::tf
