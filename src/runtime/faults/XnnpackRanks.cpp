// XNNPACK claims these ops on reals at any rank, and above rank 6 the model then fails to load.

#include "builder/Rewrite.h"
#include "runtime/legalize/KernelLimits.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

bool defeatsXnnpack(Value data) {
  constexpr int64_t highestRank = 6;
  return (isFloat(dtypeOf(data)) || (isQuantized(data) && bitWidth(dtypeOf(data)) == 8)) &&
         shapeOf(data).hasRank() && rankOf(data) > highestRank;
}

/// Rounds only once: the axes are moved to the end, and merged.
Value reduceAtOnce(Builder &b, Operation *op, ArrayRef<int64_t> axes) {
  Value input = op->getOperand(0);
  int64_t rank = rankOf(input);
  auto isKept = [&](int64_t axis) {
    return !llvm::is_contained(axes, axis) && !llvm::is_contained(axes, axis - rank);
  };
  Ints order = sequence(0, rank);
  SmallVector<Operand> sizes;
  for (int64_t axis : order)
    if (isKept(axis) || intOption(op, "keep_dims") != 0)
      sizes.push_back(isKept(axis) ? b.dim(input, axis) : Operand(1));
  int64_t kept = std::stable_partition(order.begin(), order.end(), isKept) - order.begin();
  Value rows = array::mergeAxes(b, b.transpose(input, order), {kept, rank - kept});
  return b.reshapeTo(b.recreate(op, {rows, b.ints(1)})[0], b.vector(sizes));
}

// sum(x)  ->  one sum of rank 3 for each axis, and likewise for other reductions
// Holds when the axes are constant.
LogicalResult reduceViews(Operation *op, Rewriter &rewriter) {
  if (!isa<SumOp, MeanOp, ReduceMaxOp, ReduceMinOp>(op) || !defeatsXnnpack(op->getOperand(0)))
    return rewriter.decline("no reduction that XNNPACK fails on");
  std::optional<Ints> axes = constantInts(op->getOperand(1));
  if (!axes)
    return rewriter.decline("the axes are not constant");
  Value result = op->getOperand(0);
  int64_t rank = rankOf(result);
  auto reduceView = [&](Value view) { return rewriter.recreate(op, {view, rewriter.ints(1)})[0]; };
  if (isQuantized(result))
    return rewriter.replaceWith(reduceAtOnce(rewriter, op, *axes));
  // From the end, so that an axis that goes leaves the numbers of the others alone.
  for (int64_t axis = rank - 1; axis >= 0; --axis)
    if (llvm::is_contained(*axes, axis) || llvm::is_contained(*axes, axis - rank))
      result = alongAxis(rewriter, result, axis, reduceView);
  return rewriter.replaceWith(result);
}

// concatenation(a, b)  ->  reshape(concatenation(reshape(a), reshape(b))) of rank 3
LogicalResult concatenateViews(ConcatenationOp op, Rewriter &rewriter) {
  if (!llvm::all_of(op.getInputs(), defeatsXnnpack))
    return rewriter.decline("XNNPACK does not fail on it");
  Value first = op.getInputs().front();
  int64_t axis = normalizeAxis(op.getAxis(), rankOf(first));
  Values views;
  for (Value part : op.getInputs())
    views.push_back(viewAround(rewriter, part, axis));
  Value joined = rewriter.recreate(op, views, {{"axis", 1}}).front();
  return rewriter.replaceWith(restoreAround(rewriter, joined, first, axis));
}

// split(x)  ->  reshape(split(reshape(x))) of rank 3
// Holds when the axis is constant.
LogicalResult splitView(SplitOp op, Rewriter &rewriter) {
  Value input = op.getInput();
  std::optional<double> given = splatOf(op.getAxis());
  if (!given || !defeatsXnnpack(input))
    return rewriter.decline("XNNPACK does not fail on it");
  int64_t axis = normalizeAxis(static_cast<int64_t>(*given), rankOf(input));
  Values parts = rewriter.recreate(op, {rewriter.intScalar(1), viewAround(rewriter, input, axis)});
  for (Value &part : parts)
    part = restoreAround(rewriter, part, input, axis);
  return rewriter.replaceWith(parts);
}

// softmax(x)  ->  reshape(softmax(reshape(x))) of rank 2, and likewise for fully_connected
LogicalResult applyToRows(Operation *op, Rewriter &rewriter) {
  if (!isa<SoftmaxOp, FullyConnectedOp>(op) || !defeatsXnnpack(op->getOperand(0)))
    return rewriter.decline("no op on rows that XNNPACK fails on");
  Value input = op->getOperand(0);
  int64_t last = rankOf(input) - 1;
  Values operands(op->getOperands());
  operands[0] = array::mergeLeadingAxes(rewriter, input, last);
  Value rows = rewriter.recreate(op, operands).front();
  if (isa<FullyConnectedOp>(op) && intOption(op, "keep_num_dims") == 0)
    return rewriter.replaceWith(rows);
  Value shape = rewriter.vector({array::sizesOf(rewriter, input, 0, last), rewriter.dim(rows, 1)});
  return rewriter.replaceWith(rewriter.reshapeTo(rows, shape));
}

const Rewrite reducedViews("legalize", "fit-xnnpack-rank", reduceViews);
const Rewrite concatenatedViews("legalize", "fit-xnnpack-rank", concatenateViews);
const Rewrite splitViews("legalize", "fit-xnnpack-rank", splitView);
const Rewrite rowViews("legalize", "fit-xnnpack-rank", applyToRows);

} // namespace
} // namespace graphkiln::runtime
