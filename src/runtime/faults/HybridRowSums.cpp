// To take an input's zero point out of a product, hybrid kernels sum each row of their weights. On
// x86 they do so in eight lanes of 16 bits, which a long row of mostly one sign overflows.

#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
namespace {

using namespace lite;

/// A row has `length` elements that lie `stride` apart. Each lane takes two neighbours in turn.
bool overflowsLane(ArrayRef<int8_t> weights, int64_t length, int64_t stride) {
  constexpr int64_t lanes = 8;
  if (length / lanes < INT16_MAX / 128)
    return false;
  for (int64_t row = 0; row < std::ssize(weights) / length; ++row) {
    const int8_t *first = &weights[row / stride * stride * length + row % stride];
    std::array<int64_t, lanes> sums{};
    for (int64_t i = 0; i < length; ++i)
      sums[i / 2 % lanes] += first[i * stride];
    // The last few elements may go to other lanes.
    if (llvm::any_of(sums, [](int64_t sum) { return std::abs(sum) > INT16_MAX - 3 * 128; }))
      return true;
  }
  return false;
}

bool overflowsRowSum(Operation *op, Value operand) {
  const Tensor *weights = constantOf(operand);
  if (!weights || !isQuantized(operand) || weights->rank() < 2 || weights->size() == 0 ||
      elementSize(weights->dtype()) != 1 ||
      isa<mlir::quant::UniformQuantizedSubChannelType>(elementTypeOf(operand)))
    return false;
  ArrayRef<int8_t> values = weights->values<int8_t>();
  if (auto matmul = dyn_cast<BatchMatMulOp>(op); matmul && !matmul.getAdjY())
    return overflowsLane(values, weights->dim(-2), weights->dim(-1));
  return overflowsLane(values,
                       isa<Conv2DOp>(op) ? weights->size() / weights->dim(0) : weights->dim(-1), 1);
}

// layer(float x, quantised w) [asymmetric_quantize_inputs]  ->  the same without that option
// conv(float x, quantised w)  ->  conv(x, dequantize(w)),  as it has no such option
LogicalResult avoidRowSums(Operation *op, Rewriter &rewriter) {
  constexpr StringRef option = "asymmetric_quantize_inputs";
  bool sumsRows = isa<Conv2DOp>(op)
                      ? !gridOf(op->getOperand(1))
                      : infoOf(op) && op->hasAttr(option) && intOption(op, option) != 0;
  if (!sumsRows || !givesFloat32(op) ||
      llvm::none_of(op->getOperands(), [&](Value v) { return overflowsRowSum(op, v); }))
    return rewriter.decline("no hybrid op whose row sums overflow");
  Values operands(op->getOperands());
  if (!isa<Conv2DOp>(op))
    return rewriter.replaceWith(rewriter.recreate(op, operands, {{option, false}}));
  operands[1] = rewriter.op<DequantizeOp>(operands[1]);
  return rewriter.replaceWith(rewriter.recreate(op, operands));
}

const Rewrite avoidedRowSums("integer-faults", "avoid-row-sums", avoidRowSums);

} // namespace
} // namespace graphkiln::runtime
