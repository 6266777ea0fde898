#include "optimize/Affine.h"

namespace graphkiln::optimizer {
namespace {

// sum(x) / n  ->  mean(x)
// Holds in float32 when n is the static number of terms, nothing else reads the sum, and the
// quotient is not rounded to a whole number.
LogicalResult recognizeMean(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> affine = matchAffine(op);
  auto sum = affine ? soleProducer<SumOp>(affine->input) : nullptr;
  if (!sum || !affine->isUniform() || affine->shifts() || activationOf(op) != Activation::None)
    return rewriter.decline("no plain multiple of a sum of its own");
  std::optional<Dim> terms =
      shapeOf(sum.getInput()).elementCount().dividedBy(shapeOf(sum.getOutput()).elementCount());
  if (!terms || !terms->isStatic() ||
      static_cast<float>(affine->scale[0]) != 1 / static_cast<float>(terms->size()))
    return rewriter.decline("the divisor is not the number of terms");
  if (decidesSteps(op->getResult(0)))
    return rewriter.decline("other rounding could change a whole step");
  rewriter.absorb(sum.getOperation());
  return rewriter.replaceWith(
      rewriter.op<MeanOp>({sum.getInput(), sum.getAxes()}, {{"keep_dims", sum.getKeepDims()}}));
}

const Rewrite recognizeMeanRule(group::fuse, "recognize-mean", recognizeMean);

} // namespace
} // namespace graphkiln::optimizer
