// Plainer forms of convolutions and matrix products.

#include "decompose/array/Axes.h"
#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

// conv(x, w)  ->  conv(x, w, zeros)
LogicalResult addZeroBias(Operation *op, Rewriter &rewriter) {
  if (!isa<Conv2DOp, DepthwiseConv2DOp>(op) || !isAbsent(op->getOperand(2)) || !givesFloat32(op) ||
      !shapeOf(op->getOperand(1)).isStatic())
    return rewriter.decline("no float convolution that lacks a bias");
  int64_t channels = loadedSizes(op->getOperand(1))[infoOf(op)->weightAxis];
  if (channels > longestTable)
    return rewriter.decline("there are too many channels");
  Value bias = rewriter.constant(Tensor::zeros(DType::Float32, channels));
  return rewriter.replaceWith(rewriter.recreate(op, {op->getOperand(0), op->getOperand(1), bias}));
}

// layer(x, w, computed b)  ->  add(layer(x, w, zeros), b)
LogicalResult separateBias(Operation *op, Rewriter &rewriter) {
  if (!isLayer(op) || !givesFloat32(op))
    return rewriter.decline("no float layer");
  Values operands(op->getOperands());
  Value bias = operands.back();
  if (!isComputed(bias) || bias.getDefiningOp<DequantizeOp>() || !shapeOf(bias).isStatic() ||
      loadedRank(bias) != 1 || loadedSizes(bias).front() > longestTable)
    return rewriter.decline("its bias is no computed vector, or is too long");
  operands.back() = rewriter.constant(Tensor::zeros(DType::Float32, loadedSizes(bias)));
  Value plain = rewriter.recreate(op, operands, {{"activation", Activation::None}})[0];
  return rewriter.replaceWith(
      rewriter.op<AddOp>({plain, bias}, {{"activation", activationOf(op)}}));
}

// fully_connected(x)  ->  reshape(fully_connected(reshape(x) to rows))
LogicalResult denseOnRows(FullyConnectedOp op, Rewriter &rewriter) {
  Value input = op.getInput();
  if (!shapeOf(input).hasRank() || !shapeOf(op.getFilter()).isStatic() || bytesOf(input) == 0)
    return rewriter.decline("a shape is not known, or is empty");
  Ints filter = loadedSizes(op.getFilter());
  if (rankOf(input) == 2 && shapeOf(input)[1] == filter.back() && !op.getKeepNumDims())
    return rewriter.decline("its input is rows");
  Values operands{rewriter.reshape(input, {-1, filter.back()}), op.getFilter(), op.getBias()};
  Value rows = rewriter.recreate(op, operands, {{"keep_num_dims", false}})[0];
  if (!op.getKeepNumDims())
    return rewriter.replaceWith(rows);
  Value leading = array::sizesOf(rewriter, input, 0, rankOf(input) - 1);
  return rewriter.replaceWith(rewriter.reshapeTo(rows, rewriter.vector({leading, filter.front()})));
}

// batch_matmul(a, b) [adj_y]  ->  batch_matmul(a, transpose(b))
LogicalResult transposeOperands(BatchMatMulOp op, Rewriter &rewriter) {
  if (!op.getAdjX() && !op.getAdjY())
    return rewriter.decline("nothing is transposed");
  Values operands(op->getOperands());
  if (llvm::any_of(operands,
                   [](Value v) { return loadedRank(v) < 2 || (isQuantized(v) && !gridOf(v)); }))
    return rewriter.decline("an operand has no rank, or several scales");
  for (auto [operand, isAdjoint] : llvm::zip(operands, std::array{op.getAdjX(), op.getAdjY()}))
    if (isAdjoint)
      operand = rewriter.moveAxis(operand, -1, -2);
  return rewriter.replaceWith(
      rewriter.recreate(op, operands, {{"adj_x", false}, {"adj_y", false}}));
}

// batch_matmul(a, b)  ->  batch_matmul(broadcast_to(a), broadcast_to(b)),  with at least one batch
// axis Holds when neither is a constant, which would grow.
LogicalResult matchBatchAxes(BatchMatMulOp op, Rewriter &rewriter) {
  if (!hasPlainTensors(op) || llvm::any_of(op->getOperands(), isStored))
    return rewriter.decline("a shape is not fixed, or an operand is constant");
  Values operands;
  for (Value operand : op->getOperands()) {
    Ints sizes = withRank(loadedSizes(op.getOutput()), 3);
    Ints own = withRank(loadedSizes(operand), std::ssize(sizes));
    std::copy(own.end() - 2, own.end(), sizes.end() - 2);
    operands.push_back(rewriter.broadcastTo(rewriter.reshape(operand, own), rewriter.ints(sizes)));
  }
  if (llvm::equal(operands, op->getOperands()))
    return rewriter.decline("the batch axes match");
  return replaceReshaped(op, rewriter, rewriter.recreate(op, operands));
}

const Rewrite zeroBiases(group::forms, "add-zero-bias", addZeroBias);
const Rewrite separatedBiases(group::forms, "separate-bias", separateBias);
const Rewrite denseRows(group::forms, "dense-on-rows", denseOnRows);
const Rewrite transposedOperands(group::forms, "transpose-operands", transposeOperands, 2);
const Rewrite matchedBatches(group::forms, "match-batch-axes", matchBatchAxes);

} // namespace
} // namespace graphkiln::runtime
