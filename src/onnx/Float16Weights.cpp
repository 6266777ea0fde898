#include "onnx/Float16Weights.h"

#include "builder/Builder.h"

namespace graphkiln::onnx {
namespace {

/// Below this, the extra operator and tensor take more room than is saved.
constexpr int64_t fewestElements = 256;

mlir::OpOperand *weightsOf(Operation *op) {
  if (isa<lite::Conv2DOp, lite::DepthwiseConv2DOp, lite::TransposeConvOp, lite::Conv3DOp,
          lite::Conv3DTransposeOp, lite::FullyConnectedOp, lite::BatchMatMulOp>(op))
    return &op->getOpOperand(1);
  return isa<lite::GatherOp>(op) ? &op->getOpOperand(0) : nullptr;
}

} // namespace

void restoreFloat16Weights(Operation *op) {
  mlir::OpOperand *weights = weightsOf(op);
  const Tensor *wide = weights ? lite::constantOf(weights->get()) : nullptr;
  if (!wide || wide->dtype() != DType::Float32 || wide->size() < fewestElements)
    return;
  Tensor narrow = wide->convertedTo(DType::Float16);
  if (narrow.convertedTo(DType::Float32) != *wide)
    return;
  mlir::OpBuilder inserter(op);
  Builder b(inserter, op->getLoc());
  Value original = weights->get();
  weights->set(b.op<lite::DequantizeOp>(b.constant(narrow)));
  b.dropIfUnusedConstant(original);
}

} // namespace graphkiln::onnx
