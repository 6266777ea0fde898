// What LiteRT's accelerator never takes, and what keeps it from a whole subgraph.

#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// The operands whose numbers decide the shape of a result.
ValueRange sizeOperandsOf(Operation *op) {
  ValueRange operands = op->getOperands();
  if (isa<RangeOp>(op))
    return operands;
  if (isa<FillOp, SplitOp, TransposeConvOp, Conv3DTransposeOp>(op) ||
      infoOf(op)->builtinName.starts_with("RANDOM"))
    return operands.take_front();
  if (isa<PadV2Op, OneHotOp, SparseToDenseOp>(op))
    return operands.slice(1, 1);
  if (isa<ScatterNdOp, NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(op))
    return operands.slice(2, 1);
  if (infoOf(op)->role == Role::Reduction || infoOf(op)->builtinName.starts_with("UNSORTED") ||
      isa<ReshapeOp, ExpandDimsOp, SliceOp, StridedSliceOp, SplitVOp, TileOp, PadOp, MirrorPadOp,
          BroadcastToOp, TransposeOp, ResizeBilinearOp, ResizeNearestNeighborOp, ArgMaxOp, ArgMinOp,
          TopKV2Op, SpaceToBatchNdOp, BatchToSpaceNdOp, Rfft2dOp, MultinomialOp>(op))
    return operands.drop_front();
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
  return llvm::any_of(op->getResults(), isLate) ||
         isa<WhereOp, UniqueOp, SegmentSumOp, EmbeddingLookupSparseOp>(op) ||
         (infoOf(op) && llvm::any_of(sizeOperandsOf(op), isComputed));
}

bool mayReachGpu(Operation *op) {
  // A scale for each channel needs a version that the accelerator declines.
  bool decodesChannels =
      isa<DequantizeOp>(op) && isQuantized(op->getOperand(0)) && !gridOf(op->getOperand(0));
  return infoOf(op) && !isa<DensifyOp>(op) && !decodesChannels && highestRank(op) <= 4;
}

} // namespace graphkiln::runtime
