#include "optimize/Affine.h"

namespace graphkiln::optimizer {
namespace {

/// XNNPACK takes no other slope.
bool isOrdinarySlope(double slope) { return std::isnormal(static_cast<float>(slope)); }

// maximum(x, x * a)  ->  leaky_relu(x) [alpha = a]
// Holds in float32 for one number a below 1.
LogicalResult fromMaximum(MaximumOp op, Rewriter &rewriter) {
  for (unsigned side : {0, 1}) {
    Value x = op->getOperand(side);
    std::optional<Affine> other = soleAffineProducer(op->getOperand(1 - side));
    if (other && other->input == x && other->isUniform() && !other->shifts() &&
        other->scale[0] < 1 && isOrdinarySlope(other->scale[0]))
      return rewriter.replaceWith(rewriter.op<LeakyReluOp>(x, {{"alpha", other->scale[0]}}));
  }
  return rewriter.decline("neither operand is a fraction of the other");
}

// relu(x) + a * relu(-x)  ->  prelu(x, -a)
// Holds in float32 when a is a constant that does not change the shape. Keras writes PReLU so.
LogicalResult fromTwoRelus(AddOp op, Rewriter &rewriter) {
  for (unsigned side : {0, 1}) {
    auto positive = op->getOperand(side).getDefiningOp<ReluOp>();
    auto scaled = soleProducer<MulOp>(op->getOperand(1 - side));
    if (!positive || !scaled || !isFloat32(op.getOutput()) ||
        op.getActivation() != Activation::None || scaled.getActivation() != Activation::None)
      continue;
    Value x = positive.getInput();
    bool slopeIsFirst = constantOf(scaled.getLhs()) != nullptr;
    Value slope = scaled->getOperand(slopeIsFirst ? 0 : 1);
    auto negative = scaled->getOperand(slopeIsFirst ? 1 : 0).getDefiningOp<ReluOp>();
    auto negation = negative ? negative.getInput().getDefiningOp<NegOp>() : nullptr;
    if (negation && negation.getInput() == x && constantOf(slope) &&
        broadcastsInto(shapeOf(slope), shapeOf(x)))
      return rewriter.replaceWith(rewriter.op<PreluOp>({x, rewriter.op<NegOp>(slope)}));
  }
  return rewriter.decline("not the two sides of one value");
}

// prelu(x, a)  ->  leaky_relu(x) [alpha = a]
// Holds in float32 for one number a.
LogicalResult fromPrelu(PreluOp op, Rewriter &rewriter) {
  std::optional<double> slope = scalarAgainst(op.getRhs(), op.getLhs());
  if (!slope || !isFloat32(op.getLhs()) || !isOrdinarySlope(*slope))
    return rewriter.decline("no single slope");
  return rewriter.replaceWith(rewriter.op<LeakyReluOp>(op.getLhs(), {{"alpha", *slope}}));
}

const Rewrite maximum(group::recognize, "recognize-leaky-relu", fromMaximum, 5);
const Rewrite twoRelus(group::recognize, "recognize-leaky-relu", fromTwoRelus, 5);
const Rewrite prelu(group::recognize, "recognize-leaky-relu", fromPrelu);

} // namespace
} // namespace graphkiln::optimizer
