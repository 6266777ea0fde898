// Flax takes a variance in one pass, and scales the factor of a norm before it applies it.

#include "optimize/arithmetic/Spelling.h"

namespace graphkiln::optimizer {
namespace {

/// The `x - mean` that the graph computes anyway.
SubOp deviationFrom(MeanOp mean) {
  for (Operation *user : mean->getUsers())
    if (auto sub = dyn_cast<SubOp>(user); sub && operandOf<SubOp>(sub) == mean.getInput())
      return sub;
  return nullptr;
}

// relu(mean(x²) - mean(x)²)  ->  mean((x - mean(x))²)
// Holds in float32 when `x - mean(x)` is needed anyway. Its terms cannot cancel.
LogicalResult centerVariance(SubOp op, Rewriter &rewriter) {
  auto ofSquares = soleProducer<MeanOp>(op.getLhs());
  Value center = squaredValue(op.getRhs());
  auto mean = center ? center.getDefiningOp<MeanOp>() : nullptr;
  if (!ofSquares || !mean || !isFloat32(op) || !ofSquares.getKeepDims() || !mean.getKeepDims() ||
      squaredValue(ofSquares.getInput()) != mean.getInput() || !constantInts(mean.getAxes()) ||
      constantInts(mean.getAxes()) != constantInts(ofSquares.getAxes()))
    return rewriter.decline("no mean of squares less the square of that mean");
  if (op.getActivation() != Activation::Relu)
    return rewriter.decline("it is not kept from falling below 0");
  if (!deviationFrom(mean))
    return rewriter.decline("nothing else needs the deviations");
  Value deviation = rewriter.sub(mean.getInput(), center);
  return rewriter.replaceWith(
      rewriter.recreate(ofSquares, {rewriter.mul(deviation, deviation), mean.getAxes()}));
}

// d * (rsqrt(v) * gamma)  ->  d * rsqrt(v) * gamma,  from where gamma can go into the next layer
// Holds in float32 when nothing else reads the inner product, and that is as large as `d`.
LogicalResult scaleNormLast(MulOp op, Rewriter &rewriter) {
  Value scaled = op.getRhs();
  Value factor = scaled.hasOneUse() ? operandOf<MulOp>(scaled) : Value();
  if (!operandOf<RsqrtOp>(factor) || !isFloat32(op) || !isWeights(operandOf<MulOp>(scaled, 1)))
    return rewriter.decline("no product of its own of an inverse root and weights");
  if (shapeOf(scaled) != shapeOf(op.getLhs()) || isWeights(op.getLhs()))
    return rewriter.decline("the inner product is the smaller one");
  Value normalized = rewriter.mul(op.getLhs(), factor);
  return rewriter.replaceWith(rewriter.recreate(op, {normalized, operandOf<MulOp>(scaled, 1)}));
}

const Rewrite centerVarianceRule(group::fuse, "recognize-norm", centerVariance);
const Rewrite scaleNormLastRule(group::recognize, "recognize-norm", scaleNormLast);

} // namespace
} // namespace graphkiln::optimizer
