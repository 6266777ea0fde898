#include "optimize/arithmetic/Spelling.h"

namespace graphkiln::optimizer {
namespace {

// s - log(sum(exp(s)))  with s = x - max(x)  ->  log_softmax(x)
// Holds in float32 along the last axis. Without the maximum, large numbers would overflow.
LogicalResult recognizeLogSoftmax(SubOp op, Rewriter &rewriter) {
  Value shifted = operandOf<SubOp>(op);
  Value sum = operandOf<LogOp>(op.getRhs());
  if (!shifted || !sum || !isFloat32(op) ||
      operandOf<ExpOp>(reducedAlongLastAxis<SumOp>(sum)) != shifted)
    return rewriter.decline("no float rows less the logarithm of their exponentials' sum");
  Value x = operandOf<SubOp>(shifted);
  if (!x || reducedAlongLastAxis<ReduceMaxOp>(operandOf<SubOp>(shifted, 1)) != x)
    return rewriter.decline("the rows are not shifted by their maximum");
  return rewriter.replaceWith(rewriter.op<LogSoftmaxOp>(x));
}

const Rewrite recognizeLogSoftmaxRule(group::recognize, "recognize-log-softmax",
                                      recognizeLogSoftmax, 5);

} // namespace
} // namespace graphkiln::optimizer
