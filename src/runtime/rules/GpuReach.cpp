// What LiteRT's accelerator never takes, and what keeps it from a whole subgraph.

#include "runtime/faults/OpenSizes.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// The operands that decide a result's shape as axes or factors, rather than as sizes.
ValueRange axisOperandsOf(Operation *op) {
  if (isa<SplitOp>(op))
    return op->getOperands().take_front();
  if (infoOf(op)->role == Role::Reduction ||
      isa<ExpandDimsOp, TransposeOp, ArgMaxOp, ArgMinOp, SpaceToBatchNdOp, BatchToSpaceNdOp,
          Rfft2dOp, MultinomialOp, UnsortedSegmentSumOp, UnsortedSegmentProdOp,
          UnsortedSegmentMaxOp, UnsortedSegmentMinOp>(op))
    return op->getOperands().drop_front();
  return {};
}

} // namespace

bool allocatesAsItRuns(Operation *op) {
  bool followsOperands = infoOf(op) && !isa<IfOp, WhileOp, ReadVariableOp>(op);
  auto isLate = [&](Value result) {
    Shape shape = shapeOf(result);
    return dtypeOf(result) != DType::Resource &&
           (dtypeOf(result) == DType::String || dtypeOf(result) == DType::Variant ||
            !(followsOperands ? shape.hasRank() : shape.isStatic()) ||
            (isa<ReadVariableOp>(op) && shape.rank() == 0));
  };
  return llvm::any_of(op->getResults(), isLate) || isa<EmbeddingLookupSparseOp>(op) ||
         (isa<IfOp, WhileOp>(op) && llvm::any_of(op->getOperands(), hasOpenSize)) ||
         llvm::any_of(sizeOperandsOf(op), isComputed) ||
         (infoOf(op) && llvm::any_of(axisOperandsOf(op), isComputed));
}

bool mayReachGpu(Operation *op) {
  // A scale for each channel needs a version that the accelerator declines.
  bool decodesChannels =
      isa<DequantizeOp>(op) && isQuantized(op->getOperand(0)) && !gridOf(op->getOperand(0));
  return infoOf(op) && !isa<DensifyOp>(op) && !decodesChannels && highestRank(op) <= 4;
}

} // namespace graphkiln::runtime
