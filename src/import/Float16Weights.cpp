#include "import/Float16Weights.h"

namespace graphkiln::importer {
namespace {

/// Below this, the extra operator and tensor take more room than is saved.
constexpr int64_t fewestElements = 256;
/// Smaller terms are left for the optimiser to fold into layers.
constexpr int64_t fewestElementsOfTerm = 1 << 16;

bool isWorthNarrowing(mlir::OpOperand &operand, int64_t elements) {
  Operation *op = operand.getOwner();
  if (isa<lite::Conv2DOp, lite::DepthwiseConv2DOp, lite::TransposeConvOp, lite::Conv3DOp,
          lite::Conv3DTransposeOp, lite::FullyConnectedOp, lite::BatchMatMulOp>(op))
    return operand.getOperandNumber() == 1 && elements >= fewestElements;
  if (isa<lite::GatherOp>(op))
    return operand.getOperandNumber() == 0 && elements >= fewestElements;
  return isa<lite::AddOp, lite::SubOp, lite::MulOp, lite::DivOp>(op) &&
         elements >= fewestElementsOfTerm;
}

void restore(mlir::OpOperand &weights) {
  Operation *op = weights.getOwner();
  const Tensor *wide = lite::constantOf(weights.get());
  if (!wide || wide->dtype() != DType::Float32 || !isWorthNarrowing(weights, wide->size()))
    return;
  Tensor narrow = wide->convertedTo(DType::Float16);
  if (narrow.convertedTo(DType::Float32) != *wide)
    return;
  mlir::OpBuilder inserter(op);
  Builder b(inserter, op->getLoc());
  Value original = weights.get();
  weights.set(b.op<lite::DequantizeOp>(b.constant(narrow)));
  b.dropIfUnusedConstant(original);
}

} // namespace

void restoreFloat16Weights(Operation *op) { llvm::for_each(op->getOpOperands(), restore); }

} // namespace graphkiln::importer
