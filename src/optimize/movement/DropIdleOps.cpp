#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

bool allAre(Value constant, int64_t number) {
  std::optional<Ints> values = constantInts(constant);
  return values && llvm::all_of(*values, [&](int64_t value) { return value == number; });
}

/// Whether a slice keeps every element in its place. It may still add or drop unit axes.
bool takesEverything(Operation *op) {
  Shape input = shapeOf(op->getOperand(0));
  if (isa<SliceOp>(op))
    return input == shapeOf(op->getResult(0)) ||
           (allAre(op->getOperand(1), 0) && allAre(op->getOperand(2), -1));
  Dim count = input.elementCount();
  return allAre(op->getOperand(3), 1) && count == shapeOf(op->getResult(0)).elementCount();
}

bool gathersInOrder(GatherOp op) {
  std::optional<Ints> indices = constantInts(op.getIndices());
  Shape input = shapeOf(op.getInput());
  return indices && input.hasRank() && op.getBatchDims() == 0 &&
         input[op.getAxis()] == std::ssize(*indices) &&
         *indices == sequence(0, std::ssize(*indices));
}

bool poolsSingleElements(Operation *op) {
  return activationOf(op) == Activation::None &&
         llvm::all_of(std::array{"filter_width", "filter_height", "stride_w", "stride_h"},
                      [&](StringRef name) { return intOption(op, name) == 1; });
}

/// Whether the op's only result has the elements of its data operand, in their order.
bool keepsElements(Operation *op) {
  if (isa<SliceOp, StridedSliceOp>(op))
    return takesEverything(op);
  if (auto gather = dyn_cast<GatherOp>(op))
    return gathersInOrder(gather);
  if (isa<PadOp, PadV2Op, MirrorPadOp, TileOp>(op))
    return allAre(op->getOperand(1), isa<TileOp>(op) ? 1 : 0);
  if (isa<AveragePool2DOp, MaxPool2DOp>(op))
    return poolsSingleElements(op);
  if (isa<ConcatenationOp, PackOp, AddNOp>(op))
    return op->getNumOperands() == 1 && activationOf(op) == Activation::None;
  if (isa<SplitOp, SplitVOp, UnpackOp>(op))
    return true;
  if (isa<ResizeBilinearOp, ResizeNearestNeighborOp>(op))
    return shapeOf(dataOperand(op)) == shapeOf(op->getResult(0));
  if (!isa<BroadcastToOp>(op) && infoOf(op)->role != Role::Reduction)
    return false;
  // An empty tensor has as many elements as its reduction, but other sizes.
  Dim count = shapeOf(dataOperand(op)).elementCount();
  return count == shapeOf(op->getResult(0)).elementCount() && count != 0;
}

// A slice of everything, a padding by nothing, a reduction over unit axes, a pack of one,
// and the like  ->  x,  or reshape(x) if the shape changes
LogicalResult dropIdleOp(Operation *op, Rewriter &rewriter) {
  if (!infoOf(op) || op->getNumResults() != 1 || op->getNumOperands() == 0 || !keepsElements(op) ||
      !keepsElementType(op))
    return rewriter.decline("the op changes elements, or their order");
  Value input = dataOperand(op);
  Shape result = shapeOf(op->getResult(0));
  if (shapeOf(input) == result ||
      isa<SliceOp, PadOp, PadV2Op, MirrorPadOp, TileOp, ConcatenationOp, SplitOp, SplitVOp>(op))
    return rewriter.replaceWith(input);
  std::optional<Ints> sizes = reshapeSizes(result);
  if (!sizes)
    return rewriter.decline("no constant spells the shape");
  return rewriter.replaceWith(rewriter.reshape(input, *sizes));
}

const Rewrite dropIdleOpRule(group::simplify, "drop-idle-ops", dropIdleOp, 4);

} // namespace
} // namespace graphkiln::optimizer
