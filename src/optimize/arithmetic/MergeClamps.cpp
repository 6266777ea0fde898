#include "optimize/Clamp.h"

namespace graphkiln::optimizer {
namespace {

/// Null, with nothing built, when no activation has these bounds.
Value buildActivation(Builder &b, Value input, const Bounds &bounds) {
  if (bounds == Bounds())
    return input;
  if (bounds == boundsOf(Activation::Relu))
    return b.op<ReluOp>(input);
  if (bounds == boundsOf(Activation::Relu6))
    return b.op<Relu6Op>(input);
  if (bounds == boundsOf(Activation::ReluN1To1))
    return b.op<ReluN1To1Op>(input);
  return {};
}

// minimum(maximum(x, 0), 6)  ->  relu6(x),  maximum(x, 0)  ->  relu(x),  and the like
// Holds in float32 when the bounds are those of an activation.
LogicalResult mergeClamps(Operation *op, Rewriter &rewriter) {
  std::optional<Clamp> outer = matchClamp(op);
  if (!outer)
    return rewriter.decline("not a float clamp");
  Value merged;
  if (std::optional<Clamp> inner = matchClamp(outer->input.getDefiningOp()))
    merged = buildActivation(rewriter, inner->input, outer->bounds.after(inner->bounds));
  if (!merged && isa<MaximumOp, MinimumOp>(op))
    merged = buildActivation(rewriter, outer->input, outer->bounds);
  return merged ? rewriter.replaceWith(merged) : rewriter.decline("no activation has these bounds");
}

const Rewrite mergeClampsRule(group::fuse, "merge-clamps", mergeClamps);

} // namespace
} // namespace graphkiln::optimizer
