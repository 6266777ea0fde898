// Identities of single elementwise ops. None of them applies to quantised numbers, where even
// adding zero changes the scale.

#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

bool isPlain(Operation *op) {
  return activationOf(op) == Activation::None && !isQuantized(op->getResult(0)) &&
         !isQuantized(op->getOperand(0));
}

std::optional<double> neutralElement(Operation *op, unsigned side) {
  if (isa<AddOp, LogicalOrOp>(op) || (side == 1 && isa<SubOp>(op)))
    return 0;
  if (isa<MulOp, LogicalAndOp>(op) || (side == 1 && isa<DivOp, PowOp>(op)))
    return 1;
  return std::nullopt;
}

// x + 0,  x * 1,  x and true,  maximum(x, x),  and the like  ->  x
// Holds when there is no activation and the constant does not change the shape.
LogicalResult dropNeutral(Operation *op, Rewriter &rewriter) {
  if (!infoOf(op) || infoOf(op)->role != Role::Binary || !isPlain(op))
    return rewriter.decline("not plain arithmetic");
  if (isa<LogicalAndOp, LogicalOrOp, MaximumOp, MinimumOp>(op) &&
      llvm::all_equal(op->getOperands()))
    return rewriter.replaceWith(op->getOperand(0));
  for (unsigned side : {0, 1}) {
    std::optional<double> neutral = neutralElement(op, side);
    if (neutral && scalarAgainst(op->getOperand(side), op->getOperand(1 - side)) == neutral)
      return rewriter.replaceWith(op->getOperand(1 - side));
  }
  return rewriter.decline("no neutral operand");
}

// -(-x),  not(not(x))  ->  x
template <typename Op> LogicalResult dropInvolution(Op op, Rewriter &rewriter) {
  auto inner = op.getInput().template getDefiningOp<Op>();
  if (!inner || !isPlain(op))
    return rewriter.decline("not applied twice");
  return rewriter.replaceWith(inner.getInput());
}

// x + -y  ->  x - y
LogicalResult subtractInstead(AddOp op, Rewriter &rewriter) {
  for (unsigned side : {1, 0})
    if (auto negation = soleProducer<NegOp>(op->getOperand(side)); negation && isFloat32(op))
      return rewriter.replaceWith(rewriter.op<SubOp>(
          {op->getOperand(1 - side), negation.getInput()}, {{"activation", op.getActivation()}}));
  return rewriter.decline("no negated float operand");
}

// pow(x, 2)  ->  x * x,  which unlike POW and SQUARE has an integer kernel too
LogicalResult multiplyInstead(PowOp op, Rewriter &rewriter) {
  if (!isPlain(op) || scalarAgainst(op.getRhs(), op.getLhs()) != 2.0)
    return rewriter.decline("not a square");
  return rewriter.replaceWith(rewriter.mul(op.getLhs(), op.getLhs()));
}

// square(x - y)  ->  squared_difference(x, y)
// Holds in float32 when nothing else reads the difference.
LogicalResult squareDifference(SquareOp op, Rewriter &rewriter) {
  auto difference = soleProducer<SubOp>(op.getInput());
  if (!difference || !isFloat32(op) || !isPlain(difference))
    return rewriter.decline("no float difference of its own");
  return rewriter.replaceWith(
      rewriter.op<SquaredDifferenceOp>({difference.getLhs(), difference.getRhs()}));
}

// 1 / sqrt(x)  ->  rsqrt(x)
LogicalResult invertRoot(DivOp op, Rewriter &rewriter) {
  auto root = soleProducer<SqrtOp>(op.getRhs());
  if (!root || !isPlain(op) || scalarAgainst(op.getLhs(), root) != 1.0)
    return rewriter.decline("not the inverse of a root of its own");
  return rewriter.replaceWith(rewriter.op<RsqrtOp>(root.getInput()));
}

// select(true, x, y)  ->  x
// Holds when x has the shape of the result.
LogicalResult dropSelect(Operation *op, Rewriter &rewriter) {
  std::optional<double> condition =
      isa<SelectOp, SelectV2Op>(op) ? splatOf(op->getOperand(0)) : std::nullopt;
  if (!condition)
    return rewriter.decline("no selection with one answer");
  Value chosen = op->getOperand(*condition != 0 ? 1 : 2);
  if (isQuantized(chosen) || shapeOf(chosen) != shapeOf(op->getResult(0)))
    return rewriter.decline("the chosen operand is broadcast or quantised");
  return rewriter.replaceWith(chosen);
}

constexpr const char *name = "simplify-arithmetic";
const Rewrite neutral(group::fuse, name, dropNeutral, 4);
const Rewrite negation(group::fuse, name, dropInvolution<NegOp>, 4);
const Rewrite logicalNot(group::simplify, name, dropInvolution<LogicalNotOp>);
const Rewrite subtraction(group::fuse, name, subtractInstead);
const Rewrite square(group::fuse, name, multiplyInstead);
const Rewrite difference(group::fuse, name, squareDifference);
const Rewrite root(group::fuse, name, invertRoot);
const Rewrite select(group::simplify, name, dropSelect);

} // namespace
} // namespace graphkiln::optimizer
