#include "optimize/Clamp.h"
#include "optimize/arithmetic/Polynomial.h"

namespace graphkiln::optimizer {
namespace {

/// Whether `value` is `max(sum(x²), 1e-12)` along the last axis. The kernel has that bound built
/// in.
bool isBoundedSquaredLength(Value value, Value x) {
  std::optional<Clamp> clamp = matchClamp(value.getDefiningOp());
  if (!clamp || !isAbout(clamp->bounds.low, 1e-12) || clamp->bounds.high != Bounds().high)
    return false;
  return polynomialIn(reducedAlongLastAxis<SumOp>(clamp->input), x) == Cubic{0, 0, 1};
}

// x * rsqrt(maximum(sum(x², last axis), 1e-12))  ->  l2_normalization(x)
// Holds in float32, up to the highest rank that the kernel takes.
LogicalResult recognizeL2Norm(MulOp op, Rewriter &rewriter) {
  for (unsigned side : {0, 1}) {
    Value x = op->getOperand(side);
    auto inverse = soleProducer<RsqrtOp>(op->getOperand(1 - side));
    if (inverse && op.getActivation() == Activation::None &&
        isBoundedSquaredLength(inverse.getInput(), x) &&
        rankOf(x) <= L2NormalizationOp::info().maxRank)
      return rewriter.replaceWith(rewriter.op<L2NormalizationOp>(x));
  }
  return rewriter.decline("no factor is the inverse length of the other");
}

const Rewrite recognizeL2NormRule(group::recognize, "recognize-l2-norm", recognizeL2Norm, 5);

} // namespace
} // namespace graphkiln::optimizer
