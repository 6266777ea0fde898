#include "lite/SliceSpec.h"
#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

struct Box {
  Ints begin, size;
};

/// What a slice takes from a static tensor, if that is contiguous and not empty. `op` may be null.
std::optional<Box> boxOf(Operation *op) {
  if (!llvm::isa_and_present<SliceOp, StridedSliceOp>(op) || !keepsElementType(op))
    return std::nullopt;
  std::optional<SmallVector<AxisRange>> ranges = staticRanges(op);
  if (!ranges || !shapeOf(op->getResult(0)).isStatic())
    return std::nullopt;
  Box box;
  for (const AxisRange &range : *ranges) {
    if (range.step != 1 || range.count <= 0)
      return std::nullopt;
    box.begin.push_back(range.start);
    box.size.push_back(range.count);
  }
  return box;
}

bool keepsAxes(Operation *op, const Box &box) {
  return shapeOf(op->getResult(0)).sizes() == box.size;
}

// slice(slice(x))  ->  slice(x)
// Holds for static shapes and steps of 1, when neither adds or drops an axis.
LogicalResult mergeSlices(Operation *op, Rewriter &rewriter) {
  std::optional<Box> outer = boxOf(op);
  Operation *producer = outer ? op->getOperand(0).getDefiningOp() : nullptr;
  std::optional<Box> inner = boxOf(producer);
  if (!inner || !keepsAxes(op, *outer) || !keepsAxes(producer, *inner))
    return rewriter.decline("no two plain slices in a row");
  for (auto [begin, offset] : llvm::zip(outer->begin, inner->begin))
    begin += offset;
  return rewriter.replaceWith(rewriter.op<SliceOp>(
      {producer->getOperand(0), rewriter.ints(outer->begin), rewriter.ints(outer->size)}));
}

// slice(concat(a, b)),  slice(pack(a, b))  ->  b
// Holds for static shapes when the slice is exactly one of the parts.
LogicalResult sliceOfJoin(Operation *op, Rewriter &rewriter) {
  std::optional<Box> box = boxOf(op);
  Operation *join = box ? op->getOperand(0).getDefiningOp() : nullptr;
  if (!llvm::isa_and_present<ConcatenationOp, PackOp>(join) || !keepsElementType(join) ||
      activationOf(join) != Activation::None)
    return rewriter.decline("no plain slice of a join");
  Ints sizes = shapeOf(join->getResult(0)).sizes();
  int64_t axis = normalizeAxis(intOption(join, "axis"), std::ssize(sizes));
  int64_t offset = 0;
  for (Value part : join->getOperands()) {
    if (!shapeOf(part).isStatic())
      break;
    sizes[axis] = isa<PackOp>(join) ? 1 : shapeOf(part)[axis].size();
    if (offset == box->begin[axis] && sizes == box->size)
      return rewriter.replaceWith(rewriter.reshape(part, shapeOf(op->getResult(0)).sizes()));
    offset += sizes[axis];
  }
  return rewriter.decline("the slice is not one whole part");
}

const Rewrite mergeSlicesRule(group::simplify, "simplify-slices", mergeSlices);
const Rewrite sliceOfJoinRule(group::simplify, "simplify-slices", sliceOfJoin);

} // namespace
} // namespace graphkiln::optimizer
