#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

// reverse(reverse(x))  ->  x,  as a recurrent layer that goes backwards has on JAX
// Holds when both have the same constant axes.
LogicalResult cancelReversals(ReverseV2Op op, Rewriter &rewriter) {
  Operation *inner = op->getOperand(0).getDefiningOp<ReverseV2Op>();
  if (!inner || !keepsElementType(op) || !keepsElementType(inner))
    return rewriter.decline("no plain reversal of a reversal");
  std::optional<Ints> axes = constantInts(op->getOperand(1));
  if (!axes || axes != constantInts(inner->getOperand(1)))
    return rewriter.decline("their axes may differ");
  return rewriter.replaceWith(inner->getOperand(0));
}

const Rewrite cancelReversalsRule(group::simplify, "cancel-reversals", cancelReversals);

} // namespace
} // namespace graphkiln::optimizer
