#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

// reshape(x)  ->  x
// Holds when the shapes are provably equal. One size may be unknown, as the others decide it.
LogicalResult dropIdleReshape(Operation *op, Rewriter &rewriter) {
  if (!isReshape(op))
    return rewriter.decline("not a reshape");
  Shape from = shapeOf(op->getOperand(0));
  Shape to = shapeOf(op->getResult(0));
  bool isDecided = from.hasRank() && reshapeSizes(to) && reshapeSizes(from) == reshapeSizes(to);
  if (from != to && !isDecided)
    return rewriter.decline("the shape may change");
  return rewriter.replaceWith(op->getOperand(0));
}

/// Beside a size that turns out 0, a -1 is worked out from the input's other sizes.
bool hangsOnInputSizes(Value shape) {
  Dims sizes = symbolicInts(shape).value_or(Dims());
  return llvm::is_contained(sizes, Dim(-1)) && !llvm::all_of(sizes, std::mem_fn(&Dim::isStatic));
}

/// The number of open axes, and the product of the others.
std::pair<int64_t, int64_t> outline(Value value) {
  Shape shape = shapeOf(value);
  Ints sizes = shape.hasRank() ? shape.sizesOrDynamic() : Ints();
  return {llvm::count(sizes, -1), std::abs(llvm::product_of(sizes))};
}

// reshape(reshape(x))  ->  reshape(x),  where either may be a SQUEEZE or an EXPAND_DIMS
// Holds when the last shape can be told without the middle one.
LogicalResult mergeReshapes(Operation *op, Rewriter &rewriter) {
  if (!isReshape(op) || !isReshape(op->getOperand(0).getDefiningOp()))
    return rewriter.decline("no two reshapes in a row");
  Value source = op->getOperand(0).getDefiningOp()->getOperand(0);
  if (shapeOf(source) == shapeOf(op->getResult(0)))
    return rewriter.replaceWith(source);
  if (!isa<ReshapeOp>(op) ||
      (hangsOnInputSizes(op->getOperand(1)) && outline(source) != outline(op->getOperand(0))))
    return rewriter.decline("the shape follows from the middle one");
  return rewriter.replaceWith(rewriter.reshapeTo(source, op->getOperand(1)));
}

// reshape(x, computed shape), squeeze(x), expand_dims(x)  ->  reshape(x, constant)
// Holds when at most one size is dynamic, and none is zero. The runtime then knows the shape before
// it runs, which XNNPACK needs.
LogicalResult useConstantShape(Operation *op, Rewriter &rewriter) {
  if (!isReshape(op) || (isa<ReshapeOp>(op) && constantOf(op->getOperand(1))))
    return rewriter.decline("not a reshape with a shape to work out");
  std::optional<Ints> sizes = reshapeSizes(shapeOf(op->getResult(0)));
  if (!sizes)
    return rewriter.decline("no constant spells the shape");
  return rewriter.replaceWith(rewriter.reshape(op->getOperand(0), *sizes));
}

const Rewrite dropIdleReshapeRule(group::simplify, "simplify-reshapes", dropIdleReshape, 3);
const Rewrite mergeReshapesRule(group::simplify, "simplify-reshapes", mergeReshapes, 2);
const Rewrite useConstantShapeRule(group::simplify, "simplify-reshapes", useConstantShape);

} // namespace
} // namespace graphkiln::optimizer
