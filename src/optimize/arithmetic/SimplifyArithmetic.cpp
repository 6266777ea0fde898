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
  if (!kernelBroadcasts(SquaredDifferenceOp::info(), difference.getLhs(), difference.getRhs()))
    return rewriter.decline("the kernel does not broadcast at this rank");
  return rewriter.replaceWith(
      rewriter.op<SquaredDifferenceOp>({difference.getLhs(), difference.getRhs()}));
}

// 1 / sqrt(y)  ->  rsqrt(y),   x / sqrt(y)  ->  x * rsqrt(y)
// Holds when nothing else reads the root, and the quotient is not rounded to a whole number.
LogicalResult invertRoot(DivOp op, Rewriter &rewriter) {
  auto root = soleProducer<SqrtOp>(op.getRhs());
  if (!root || !isPlain(op) || decidesSteps(op))
    return rewriter.decline("no plain division by a root of its own");
  Value inverse = rewriter.op<RsqrtOp>(root.getInput());
  bool isInverse = scalarAgainst(op.getLhs(), inverse) == 1.0;
  return rewriter.replaceWith(isInverse ? inverse : rewriter.mul(op.getLhs(), inverse));
}

// not(x == y)  ->  x != y,  and the reverse
// The other comparisons are no opposites, as all are false for NaN.
LogicalResult invertEquality(LogicalNotOp op, Rewriter &rewriter) {
  Operation *test = soleProducer(op.getInput());
  if (!llvm::isa_and_present<EqualOp, NotEqualOp>(test))
    return rewriter.decline("no test for equality of its own");
  const OpInfo &opposite = isa<EqualOp>(test) ? NotEqualOp::info() : EqualOp::info();
  return rewriter.replaceWith(rewriter.create(opposite, Values(test->getOperands())));
}

// select(not(c), x, y)  ->  select(c, y, x)
LogicalResult swapChoices(Operation *op, Rewriter &rewriter) {
  auto negation =
      isa<SelectOp, SelectV2Op>(op) ? op->getOperand(0).getDefiningOp<LogicalNotOp>() : nullptr;
  if (!negation)
    return rewriter.decline("no selection by a negated condition");
  return rewriter.replaceWith(
      rewriter.recreate(op, {negation.getInput(), op->getOperand(2), op->getOperand(1)}));
}

// select(true, x, y)  ->  x,  or broadcast_to(x)
// Holds when x has the shape of the result, or that shape is static.
LogicalResult dropSelect(Operation *op, Rewriter &rewriter) {
  std::optional<double> condition =
      isa<SelectOp, SelectV2Op>(op) ? splatOf(op->getOperand(0)) : std::nullopt;
  if (!condition)
    return rewriter.decline("no selection with one answer");
  Value chosen = op->getOperand(*condition != 0 ? 1 : 2);
  Shape shape = shapeOf(op->getResult(0));
  if (isQuantized(chosen) || (shapeOf(chosen) != shape && !shape.isStatic()))
    return rewriter.decline("the chosen operand is quantised, or broadcast to an unknown shape");
  return rewriter.replaceWith(shapeOf(chosen) == shape
                                  ? chosen
                                  : rewriter.broadcastTo(chosen, rewriter.ints(shape.sizes())));
}

const Rewrite dropNeutralRule(group::fuse, "simplify-arithmetic", dropNeutral, 4);
const Rewrite dropInvolutionOfNegRule(group::fuse, "simplify-arithmetic", dropInvolution<NegOp>, 4);
const Rewrite dropInvolutionOfLogicalNotRule(group::simplify, "simplify-arithmetic",
                                             dropInvolution<LogicalNotOp>);
const Rewrite subtractInsteadRule(group::fuse, "simplify-arithmetic", subtractInstead);
const Rewrite multiplyInsteadRule(group::fuse, "simplify-arithmetic", multiplyInstead);
const Rewrite squareDifferenceRule(group::fuse, "simplify-arithmetic", squareDifference);
const Rewrite invertRootRule(group::fuse, "simplify-arithmetic", invertRoot);
const Rewrite invertEqualityRule(group::simplify, "simplify-arithmetic", invertEquality);
const Rewrite swapChoicesRule(group::simplify, "simplify-arithmetic", swapChoices);
const Rewrite dropSelectRule(group::simplify, "simplify-arithmetic", dropSelect);

} // namespace
} // namespace graphkiln::optimizer
