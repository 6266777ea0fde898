#include "decompose/nn/Products.h"
#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// Whether the value is `(dequantize(constant) - zero points) * scales`, perhaps rearranged.
bool isScaledByBlocks(Value weights) {
  Operation *op = weights.getDefiningOp();
  while (isReshape(op) || llvm::isa_and_present<TransposeOp, SliceOp>(op))
    op = op->getOperand(0).getDefiningOp();
  if (!llvm::isa_and_present<MulOp>(op) || !constantOf(op->getOperand(1)))
    return false;
  Value steps = op->getOperand(0);
  if (auto centred = steps.getDefiningOp<SubOp>())
    steps = centred.getLhs();
  return isWeights(steps);
}

// product(x, dequantize(w) * scales)  ->  layer(x, constant)
// For the quantiser, which rounds only constant weights.
LogicalResult widenBlockWeights(Operation *op, Rewriter &r) {
  if (!(isLayer(op) || isa<BatchMatMulOp>(op)) || !isScaledByBlocks(op->getOperand(1)))
    return r.decline("no weights with a scale for each block");
  std::optional<Tensor> weights = computeConstant(op->getOperand(1));
  if (!weights)
    return r.decline("the weights cannot be computed");
  if (auto product = dyn_cast<BatchMatMulOp>(op))
    return r.replaceWith(nn::matMul(r, product.getLhs(), r.constant(*weights), product.getAdjX(),
                                    product.getAdjY()));
  return r.replaceWith(r.recreate(op, operandsWith(op, 1, r.constant(*weights))));
}

const Rewrite widenBlockWeightsRule("widen-weights", "widen-block-weights", widenBlockWeights);

} // namespace
} // namespace graphkiln::optimizer
