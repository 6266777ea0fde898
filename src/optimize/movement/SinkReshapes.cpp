// Moves a reshape past other ops where it then meets another one.

#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// Whether the op treats each element alike, wherever it stands.
bool ignoresShape(Operation *op) {
  const OpInfo *info = op ? infoOf(op) : nullptr;
  if (!info || (info->role != Role::Unary && info->role != Role::Binary) ||
      hasSeveralScales(op->getOperand(0)) || hasSeveralScales(op->getResult(0)))
    return false;
  return info->role == Role::Unary || (!isa<PreluOp>(op) && hasRank(op->getOperand(1), 0));
}

// reshape(f(reshape(x)))  ->  reshape(f(x))
// Holds when f is a short run of elementwise ops with scalar operands that nothing else reads.
LogicalResult sinkThroughElementwise(Operation *op, Rewriter &rewriter) {
  if (!isReshape(op))
    return rewriter.decline("not a reshape");
  constexpr size_t longestRun = 8;
  SmallVector<Operation *> run;
  Value value = op->getOperand(0);
  for (; run.size() < longestRun && ignoresShape(soleProducer(value));
       value = run.back()->getOperand(0))
    run.push_back(value.getDefiningOp());
  if (run.empty() || !isReshape(value.getDefiningOp()))
    return rewriter.decline("no elementwise ops of its own after a reshape");
  value = value.getDefiningOp()->getOperand(0);
  if (!shapeOf(value).hasRank() || rankOf(value) > highestCommonRank)
    return rewriter.decline("a kernel might not take the first shape's rank");
  if (!isa<ReshapeOp>(op) && shapeOf(value) != shapeOf(op->getResult(0)))
    return rewriter.decline("the last shape follows from the middle one");
  for (Operation *step : llvm::reverse(run)) {
    rewriter.setLocation(step->getLoc());
    value = rewriter.recreate(step, operandsWith(step, 0, value)).front();
  }
  rewriter.setLocation(op->getLoc());
  return rewriter.replaceWith(isa<ReshapeOp>(op) ? rewriter.reshapeTo(value, op->getOperand(1))
                                                 : value);
}

// reshape(reshape(x) + reshape(y))  ->  reshape(x + y)
// Holds when x and y have one shape, neither is broadcast, and nothing else reads the result.
LogicalResult sinkThroughBinary(ReshapeOp op, Rewriter &rewriter) {
  Operation *binary = soleProducer(op.getInput());
  if (!isReshape(op) || !binary || !infoOf(binary) || infoOf(binary)->role != Role::Binary)
    return rewriter.decline("no binary op of its own");
  Values sources;
  for (Value operand : binary->getOperands())
    if (isReshape(operand.getDefiningOp()) && shapeOf(operand) == shapeOf(op.getInput()))
      sources.push_back(operand.getDefiningOp()->getOperand(0));
  if (sources.size() != 2 || shapeOf(sources[0]) != shapeOf(sources[1]) ||
      rankOf(sources[0]) > highestCommonRank)
    return rewriter.decline("the operands are not reshaped alike");
  rewriter.absorb(binary);
  return rewriter.replaceWith(
      rewriter.reshapeTo(rewriter.recreate(binary, sources).front(), op.getShape()));
}

// reshape(mean(x))  ->  mean(x),  with the other setting of keep_dims
// Holds when that gives the reshaped shape. A quantised mean has another kernel for each setting.
LogicalResult absorbIntoReduction(ReshapeOp op, Rewriter &rewriter) {
  Operation *reduction = soleProducer(op.getInput());
  if (!reduction || !infoOf(reduction) || infoOf(reduction)->role != Role::Reduction ||
      isQuantized(op.getInput()))
    return rewriter.decline("no unquantised reduction of its own");
  Shape input = shapeOf(reduction->getOperand(0));
  std::optional<Ints> axes = constantInts(reduction->getOperand(1));
  if (!axes || !input.hasRank())
    return rewriter.decline("the axes are unknown");
  bool keepDims = intOption(reduction, "keep_dims") == 0;
  Dims result;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (!llvm::is_contained(*axes, axis) && !llvm::is_contained(*axes, axis - input.rank()))
      result.push_back(input[axis]);
    else if (keepDims)
      result.push_back(1);
  }
  if (Shape(result) != shapeOf(op.getOutput()))
    return rewriter.decline("the reshape does more");
  rewriter.absorb(reduction);
  return rewriter.replaceWith(
      rewriter.recreate(reduction, Values(reduction->getOperands()), {{"keep_dims", keepDims}}));
}

const Rewrite sinkThroughElementwiseRule(group::simplify, "sink-reshapes", sinkThroughElementwise);
const Rewrite sinkThroughBinaryRule(group::simplify, "sink-reshapes", sinkThroughBinary);
const Rewrite absorbIntoReductionRule(group::fuseLate, "sink-reshapes", absorbIntoReduction);

} // namespace
} // namespace graphkiln::optimizer
