#pragma once

// What each runtime and delegate asks of an op. A reason is empty where there is nothing against
// it.

#include "lite/Queries.h"
#include "lite/Versions.h"
#include "runtime/Work.h"

namespace graphkiln::runtime {

/// The types and ranks that the latest release has no kernel for.
std::string whyLiteRtLacksKernel(Operation *op);
/// The forms that every release, and Micro too, refuses or gets wrong.
std::string whyNoRuntimeTakes(Operation *op);

std::string whyXnnpackDeclines(Operation *op);

std::string whyGpuDeclines(Operation *op);
/// For an op that the delegate takes: why it then fails to build its graph, or builds a wrong one.
std::string whyGpuMisreads(Operation *op);
/// The part of that which depends on the ops around it.
std::string whyGpuMisreadsInPlace(Operation *op);
/// Whether the accelerator might take an op that is to stay on the CPU.
bool mayReachGpu(Operation *op);
/// Whether a result may get its memory only as the op runs. The GPU then refuses the subgraph.
bool allocatesAsItRuns(Operation *op);

std::string whyMicroRefuses(Operation *op);
/// The part of that which goes by the op's name and element type alone.
std::string whyMicroLacksKernel(Operation *op);
/// The method of Micro's op resolver that adds the kernel for `op`, such as `AddConv2D`.
std::string microResolverMethod(Operation *op);

/// Whether operand 1 is weights, by which the op multiplies or in which it looks up.
inline bool hasWeights(Operation *op) {
  return lite::isLayer(op) ||
         isa<lite::BatchMatMulOp, lite::EmbeddingLookupOp, lite::Conv3DOp, lite::Conv3DTransposeOp>(
             op);
}

/// Whether the file holds the tensor's elements.
inline bool isStored(Value value) {
  return llvm::isa_and_present<lite::ConstOp, lite::StoredOp>(value.getDefiningOp());
}

inline bool isComputed(Value value) { return !lite::isAbsent(value) && !isStored(value); }

/// Whether the value is a float16 constant that a DEQUANTIZE widens.
inline bool isWidenedHalf(Value value) {
  auto widening = value.getDefiningOp<lite::DequantizeOp>();
  return widening && isStored(widening.getInput()) &&
         lite::dtypeOf(widening.getInput()) == DType::Float16;
}

/// Whether a constant keeps the value from zero, as the epsilon of a norm does.
inline bool staysOffZero(Value value) {
  Operation *op = value.getDefiningOp();
  if (llvm::isa_and_present<lite::ReshapeOp, lite::TransposeOp, lite::SqrtOp, lite::QuantizeOp,
                            lite::DequantizeOp>(op))
    return staysOffZero(op->getOperand(0));
  return llvm::isa_and_present<lite::AddOp, lite::MaximumOp>(op) &&
         llvm::any_of(op->getOperands(), [](Value v) {
           return isWidenedHalf(v) || (isStored(v) && lite::isQuantized(v)) || lite::splatOf(v) > 0;
         });
}

inline int64_t loadedRank(Value value) { return std::ssize(loadedSizes(value)); }

/// The operands that are present, and then the results.
inline Values tensorsOf(Operation *op) {
  Values tensors(op->getOperands());
  llvm::erase_if(tensors, lite::isAbsent);
  llvm::append_range(tensors, op->getResults());
  return tensors;
}

inline int64_t highestRank(Operation *op) {
  int64_t rank = 0;
  for (Value tensor : tensorsOf(op))
    rank = std::max(rank, loadedRank(tensor));
  return rank;
}

/// Whether an op that may broadcast its operands does so.
inline bool broadcasts(Operation *op) {
  return (lite::infoOf(op)->role == lite::Role::Binary || isa<lite::SelectV2Op>(op)) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return lite::shapeOf(operand) != lite::shapeOf(op->getOperand(0));
         });
}

/// Null unless the tensor is quantised as a whole.
inline mlir::quant::UniformQuantizedType gridOf(Value value) {
  return dyn_cast<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(value));
}

/// `float32`, or `quantised int8`.
inline std::string describeElements(Value value) {
  return text(lite::isQuantized(value) ? "quantised " : "", lite::dtypeOf(value));
}

/// Whether a stride, a dilation, the padding or the depth multiplier may exceed the int16 in which
/// the kernels of every release, and of Micro, keep it.
bool hasWideWindow(Operation *op);

} // namespace graphkiln::runtime
