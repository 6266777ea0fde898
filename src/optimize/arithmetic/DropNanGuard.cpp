#include "optimize/Affine.h"

namespace graphkiln::optimizer {
namespace {

constexpr int longestMaskChain = 4;

/// A matrix product, perhaps scaled. It is finite unless the model has gone wrong before it.
bool isScores(Value value) {
  std::optional<Affine> scaled = soleAffineProducer(value);
  bool isPlainScale = scaled && !scaled->shifts();
  return llvm::isa_and_present<BatchMatMulOp>(
      (isPlainScale ? scaled->input : value).getDefiningOp());
}

bool isFiniteNumber(Value value) { return std::isfinite(splatOf(value).value_or(NAN)); }

/// Whether each row of a constant has a finite largest element, and no NaN.
bool leavesEachRowOpen(const Tensor &mask) {
  ArrayRef<float> rest = mask.values<float>();
  for (size_t width = mask.rank() == 0 ? 1 : mask.dim(-1); !rest.empty();
       rest = rest.drop_front(width)) {
    ArrayRef<float> row = rest.take_front(width);
    if (llvm::any_of(row, [](float x) { return std::isnan(x); }) ||
        std::isinf(std::ranges::max(row)))
      return false;
  }
  return true;
}

bool isOpenMask(Value mask) {
  if (const Tensor *constant = constantOf(mask))
    return leavesEachRowOpen(*constant);
  Operation *op = mask.getDefiningOp();
  for (int i = 0;
       i < longestMaskChain && (isReshape(op) || llvm::isa_and_present<BroadcastToOp>(op)); ++i)
    op = op->getOperand(0).getDefiningOp();
  return llvm::isa_and_present<SelectV2Op>(op) &&
         llvm::all_of(op->getOperands().drop_front(), isFiniteNumber);
}

/// Two masks could add up to -inf, so only one is allowed.
bool hasFiniteRows(Value logits) {
  Operation *op = logits.getDefiningOp();
  if (!llvm::isa_and_present<AddOp, SelectV2Op>(op))
    return isScores(logits);
  Value a = op->getOperand(op->getNumOperands() - 2);
  Value b = op->getOperands().back();
  if (!isScores(a))
    std::swap(a, b);
  return isScores(a) && (isa<AddOp>(op) ? isOpenMask(b) : isFiniteNumber(b));
}

// select(p != p, 0, p)  with p = softmax(scores + mask)  ->  p
// Holds in float32 when the mask cannot make a whole row -inf. PyTorch's attention has this guard
// for such rows, and no delegate takes its two ops.
LogicalResult dropNanGuard(SelectV2Op op, Rewriter &rewriter) {
  auto softmax = op.getOnFalse().getDefiningOp<SoftmaxOp>();
  auto test = op.getCondition().getDefiningOp<NotEqualOp>();
  if (!softmax || !isFloat32(softmax) || !test || test.getLhs() != softmax ||
      test.getRhs() != softmax || scalarAgainst(op.getOnTrue(), softmax) != 0.0)
    return rewriter.decline("no zeros in the place of a float softmax's NaN");
  if (softmax.getBeta() != 1 || !hasFiniteRows(softmax.getInput()))
    return rewriter.decline("a whole row may be masked");
  return rewriter.replaceWith(softmax.getOutput());
}

const Rewrite dropNanGuardRule(group::fuse, "drop-nan-guard", dropNanGuard);

} // namespace
} // namespace graphkiln::optimizer
