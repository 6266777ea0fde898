#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

bool changesOnlyLeadingUnits(Operation *reshape) {
  Shape from = shapeOf(reshape->getOperand(0));
  Shape to = shapeOf(reshape->getResult(0));
  auto withoutUnits = [](const Shape &shape) {
    return ArrayRef(shape.dims()).drop_while([](const Dim &size) { return size == 1; });
  };
  return from.hasRank() && to.hasRank() && withoutUnits(from) == withoutUnits(to);
}

/// What an op only repeats or gives leading unit axes, as broadcasting would; else null.
Value repeatedValue(Operation *op) {
  if (isReshape(op) && changesOnlyLeadingUnits(op))
    return op->getOperand(0);
  if (auto fill = llvm::dyn_cast_if_present<FillOp>(op))
    return fill.getValue();
  if (!llvm::isa_and_present<BroadcastToOp, TileOp>(op))
    return {};
  Value input = op->getOperand(0);
  bool broadcasts =
      isa<BroadcastToOp>(op) || broadcastsInto(shapeOf(input), shapeOf(op->getResult(0)));
  return broadcasts ? input : Value();
}

// x + broadcast_to(y)  ->  x + y,  and likewise for FILL, TILE and a RESHAPE of leading unit axes
// Holds when the op's own broadcasting gives the same shape, at a rank where the kernel can.
LogicalResult dropBroadcast(Operation *op, Rewriter &rewriter) {
  const OpInfo *info = infoOf(op);
  if (!info || (info->role != Role::Binary && !isa<SelectV2Op>(op)) || isa<PreluOp>(op))
    return rewriter.decline("the op does not broadcast");
  Shape result = shapeOf(op->getResult(0));
  if (!result.hasRank() || result.rank() > info->maxBroadcastRank)
    return rewriter.decline("the kernel may not broadcast at this rank");
  for (mlir::OpOperand &use : op->getOpOperands()) {
    Value small = repeatedValue(use.get().getDefiningOp());
    if (!small || isQuantized(small))
      continue;
    Values operands = operandsWith(op, use.getOperandNumber(), small);
    Shape shape;
    for (Value operand : operands)
      shape = broadcast(shape, shapeOf(operand));
    if (shape == result)
      return rewriter.replaceWith(rewriter.recreate(op, operands));
  }
  return rewriter.decline("no operand is repeated needlessly");
}

const Rewrite dropBroadcastRule(group::simplify, "drop-broadcast", dropBroadcast);

} // namespace
} // namespace graphkiln::optimizer
