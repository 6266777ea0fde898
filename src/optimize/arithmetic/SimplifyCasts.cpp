#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// Whether every number of the type `narrow` is also one of `wide`.
bool holdsAll(DType wide, DType narrow) {
  if (narrow == DType::Bool)
    return isInteger(wide) || wide == DType::Float32;
  if (bitWidth(wide) <= bitWidth(narrow))
    return false;
  if (isInteger(wide))
    return isInteger(narrow) && (isUnsigned(narrow) || !isUnsigned(wide));
  return (wide == DType::Float32 || wide == DType::Float64) && !isComplex(narrow);
}

// cast(x) to its own type  ->  x;   cast(cast(x))  ->  cast(x)
// Holds when the middle type loses nothing, and the last cast means the same from either type.
LogicalResult simplifyCast(CastOp op, Rewriter &rewriter) {
  if (isQuantized(op.getInput()) || isQuantized(op.getOutput()))
    return rewriter.decline("it relabels quantised numbers");
  DType middle = dtypeOf(op.getInput());
  DType last = dtypeOf(op.getOutput());
  if (middle == last)
    return rewriter.replaceWith(op.getInput());
  auto inner = op.getInput().getDefiningOp<CastOp>();
  if (!inner || !CastOp::info().takes(elementTypeOf(inner.getInput())))
    return rewriter.decline("no cast from a type that converts to all others");
  DType first = dtypeOf(inner.getInput());
  if (!holdsAll(middle, first))
    return rewriter.decline("the first cast loses something");
  // Out of range, a float saturates where an integer wraps around.
  if (isInteger(first) && isFloat(middle) && isInteger(last) && first != last &&
      !holdsAll(last, first))
    return rewriter.decline("the last cast may overflow");
  return rewriter.replaceWith(rewriter.cast(inner.getInput(), last));
}

const Rewrite simplifyCastRule(group::simplify, "simplify-casts", simplifyCast);

} // namespace
} // namespace graphkiln::optimizer
