#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// The `x` of which `value` is `exp(x - max(x))` along the last axis, or null.
Value shiftedExponent(Value value) {
  auto exp = value.getDefiningOp<ExpOp>();
  auto shifted = exp ? exp.getInput().getDefiningOp<SubOp>() : nullptr;
  bool matches = shifted && shifted.getActivation() == Activation::None &&
                 reducedAlongLastAxis<ReduceMaxOp>(shifted.getRhs()) == shifted.getLhs();
  return matches ? shifted.getLhs() : Value();
}

// e / sum(e)  with e = exp(x - max(x))  ->  softmax(x)
// Holds in float32 along the last axis. Without the maximum, large numbers would give NaN.
LogicalResult recognizeSoftmax(DivOp op, Rewriter &rewriter) {
  if (!isFloat32(op) || op.getActivation() != Activation::None ||
      reducedAlongLastAxis<SumOp>(op.getRhs()) != op.getLhs())
    return rewriter.decline("no float rows divided by their sums");
  Value x = shiftedExponent(op.getLhs());
  if (!x)
    return rewriter.decline("the rows are no shifted exponentials");
  return rewriter.replaceWith(rewriter.op<SoftmaxOp>(x));
}

const Rewrite recognizeSoftmaxRule(group::recognize, "recognize-softmax", recognizeSoftmax, 5);

} // namespace
} // namespace graphkiln::optimizer
