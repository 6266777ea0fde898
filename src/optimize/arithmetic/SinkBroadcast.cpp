#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

bool isPlainElementwise(Operation *op) {
  return isElementwise(op) && !isa<PreluOp, AddNOp, Atan2Op>(op) &&
         !isQuantized(op->getResult(0)) &&
         llvm::none_of(op->getOperands(), [](Value operand) { return isQuantized(operand); });
}

// f(broadcast_to(x), y)  ->  broadcast_to(f(x, y))
// Holds when y is no larger than x or is repeated alike, and only elementwise ops read the
// broadcast. An attention mask is then computed at its own size, and often never repeated at all.
LogicalResult sinkBroadcast(Operation *op, Rewriter &rewriter) {
  constexpr unsigned mostReaders = 8;
  if (!isPlainElementwise(op))
    return rewriter.decline("not a plain elementwise op");
  auto isBroadcast = [](Value value) { return value.getDefiningOp<BroadcastToOp>() != nullptr; };
  auto found = llvm::find_if(op->getOperands(), isBroadcast);
  if (found == op->getOperands().end())
    return rewriter.decline("no operand is a broadcast");
  auto repeat = (*found).getDefiningOp<BroadcastToOp>();
  if ((*found).hasNUsesOrMore(mostReaders) || !llvm::all_of(repeat->getUsers(), isPlainElementwise))
    return rewriter.decline("the broadcast would stay");
  Values operands(op->getOperands());
  for (Value &operand : operands)
    if (auto other = operand.getDefiningOp<BroadcastToOp>();
        other && other.getShape() == repeat.getShape())
      operand = other.getInput();
  auto isSmall = [&](Value value) {
    return broadcastsInto(shapeOf(value), shapeOf(repeat.getInput())) &&
           kernelBroadcasts(*infoOf(op), value, repeat.getInput());
  };
  if (!llvm::all_of(operands, isSmall) ||
      !BroadcastToOp::info().takes(elementTypeOf(op->getResult(0))))
    return rewriter.decline("another operand is larger, or the result cannot be repeated");
  return rewriter.replaceWith(
      rewriter.broadcastTo(rewriter.recreate(op, operands).front(), repeat.getShape()));
}

const Rewrite sinkBroadcastRule(group::fuse, "sink-broadcast", sinkBroadcast);

} // namespace
} // namespace graphkiln::optimizer
