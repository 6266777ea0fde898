#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

Value buildPad(Builder &b, Operation *like, Value input, ArrayRef<int64_t> amounts) {
  Value table = b.constant(Tensor::fromInts(DType::Int32, {std::ssize(amounts) / 2, 2}, amounts));
  Values operands = operandsWith(like, 0, input);
  operands[1] = table;
  return b.recreate(like, operands).front();
}

// pad(pad(x))  ->  pad(x)
// Holds for constant amounts and one value.
LogicalResult mergePads(Operation *op, Rewriter &rewriter) {
  std::optional<ConstantPadding> outer = paddingOf(op);
  Operation *producer = outer ? soleProducer(op->getOperand(0)) : nullptr;
  std::optional<ConstantPadding> inner = paddingOf(producer);
  if (!inner || inner->value != outer->value)
    return rewriter.decline("no two paddings with one value");
  for (auto [amount, more] : llvm::zip(outer->amounts, inner->amounts))
    amount += more;
  return rewriter.replaceWith(buildPad(rewriter, op, producer->getOperand(0), outer->amounts));
}

// reshape(pad(x))  ->  pad(reshape(x))
// Holds when the reshape makes a sequence into an image, for a convolution that may then take in
// the padding.
LogicalResult padImageInstead(ReshapeOp op, Rewriter &rewriter) {
  Operation *pad = soleProducer(op.getInput());
  std::optional<ConstantPadding> padding = paddingOf(pad);
  if (!padding || !isReshape(op) || !hasRank(op.getInput(), 3) ||
      !llvm::isa_and_present<Conv2DOp, DepthwiseConv2DOp, MaxPool2DOp>(soleUser(op)))
    return rewriter.decline("no padded sequence of its own before a window");
  for (int64_t axis : {1, 2}) {
    Dims dims = shapeOf(op.getInput()).dims();
    dims.insert(dims.begin() + axis, 1);
    if (Shape(dims) != shapeOf(op.getOutput()))
      continue;
    padding->amounts.insert(padding->amounts.begin() + 2 * axis, {0, 0});
    return rewriter.replaceWith(
        buildPad(rewriter, pad, rewriter.expandDims(pad->getOperand(0), axis), padding->amounts));
  }
  return rewriter.decline("the reshape does more than add a height or width");
}

const Rewrite mergePadsRule(group::simplify, "simplify-pads", mergePads);
const Rewrite padImageInsteadRule(group::simplify, "simplify-pads", padImageInstead);

} // namespace
} // namespace graphkiln::optimizer
