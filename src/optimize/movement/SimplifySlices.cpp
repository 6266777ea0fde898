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

// slice(gather(x, i)),  gather(gather(x, i))  ->  gather(x, slice(i))
// Holds for a vector x, such as a shape, when all indices and bounds are constant.
LogicalResult pickIndices(Operation *op, Rewriter &rewriter) {
  auto inner = isa<SliceOp, StridedSliceOp, GatherOp>(op)
                   ? op->getOperand(0).getDefiningOp<GatherOp>()
                   : nullptr;
  if (!inner || !hasRank(inner.getInput(), 1) || inner.getBatchDims() != 0 ||
      !keepsElementType(inner) || !keepsElementType(op) ||
      dtypeOf(inner.getInput()) == DType::String)
    return rewriter.decline("no part of what is gathered from a vector of numbers");
  Value indices = inner.getIndices();
  Shape result = shapeOf(op->getResult(0));
  if (!constantOf(indices) || !llvm::all_of(op->getOperands().drop_front(), constantOf) ||
      !result.isStatic() || result.elementCount().size() > constantOf(indices)->size())
    return rewriter.decline("the new indices would not be constant, or would be more");
  Value picked =
      rewriter.recreate(op, operandsWith(op, 0, indices), {}, elementTypeOf(indices)).front();
  return rewriter.replaceWith(rewriter.gather(inner.getInput(), picked));
}

// dynamic_update_slice(x, y, begin)  ->  y
// Holds when y has the shape of x, as the kernel then moves `begin` to zero.
LogicalResult dropOverwritten(DynamicUpdateSliceOp op, Rewriter &rewriter) {
  Value update = op->getOperand(1);
  if (shapeOf(update) != shapeOf(op->getOperand(0)) ||
      elementTypeOf(update) != elementTypeOf(op->getResult(0)))
    return rewriter.decline("some elements may stay");
  return rewriter.replaceWith(update);
}

const Rewrite pickIndicesRule(group::simplify, "simplify-slices", pickIndices);
const Rewrite dropOverwrittenRule(group::simplify, "simplify-slices", dropOverwritten);
const Rewrite mergeSlicesRule(group::simplify, "simplify-slices", mergeSlices);
const Rewrite sliceOfJoinRule(group::simplify, "simplify-slices", sliceOfJoin);

} // namespace
} // namespace graphkiln::optimizer
