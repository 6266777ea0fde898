#include "runtime/Work.h"

#include "lite/Functions.h"
#include "lite/Values.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

int64_t elementsOf(Value tensor) { return product(loadedSizes(tensor)); }

/// A negative axis counts from the end. One that the tensor lacks has size 1.
int64_t sizeAlong(Value tensor, int64_t axis) {
  Ints sizes = loadedSizes(tensor);
  axis += axis < 0 ? std::ssize(sizes) : 0;
  return axis >= 0 && axis < std::ssize(sizes) ? std::max<int64_t>(sizes[axis], 1) : 1;
}

/// Each element of `activations` meets the weights of one channel, which lie along `channelAxis`.
int64_t weightedSums(Value activations, Value weights, int64_t channelAxis) {
  return checkedMul(elementsOf(activations), elementsOf(weights) / sizeAlong(weights, channelAxis));
}

/// Each row of the input meets every constant matrix once.
int64_t recurrentProducts(Operation *op) {
  int64_t weights = 0;
  for (Value operand : op->getOperands().drop_front())
    if (constantOf(operand) && rankOf(operand) == 2)
      weights += elementsOf(operand);
  return checkedMul(elementsOf(op->getOperand(0)) / sizeAlong(op->getOperand(0), -1), weights);
}

} // namespace

int64_t multiplyAccumulates(Operation *op) {
  if (isa<Conv2DOp, FullyConnectedOp>(op))
    return weightedSums(op->getResult(0), op->getOperand(1), 0);
  if (isa<DepthwiseConv2DOp, Conv3DOp>(op))
    return weightedSums(op->getResult(0), op->getOperand(1), -1);
  if (isa<TransposeConvOp, Conv3DTransposeOp>(op))
    return weightedSums(op->getOperand(2), op->getOperand(1), -1);
  if (auto matmul = dyn_cast<BatchMatMulOp>(op))
    return checkedMul(elementsOf(matmul.getOutput()),
                      sizeAlong(matmul.getLhs(), matmul.getAdjX() ? -2 : -1));
  if (isa<UnidirectionalSequenceLstmOp, BidirectionalSequenceLstmOp, LstmOp, RnnOp, SvdfOp,
          UnidirectionalSequenceRnnOp, BidirectionalSequenceRnnOp>(op) &&
      op->getNumOperands() > 0)
    return recurrentProducts(op);
  return 0;
}

Ints loadedSizes(Value tensor) {
  if (isAbsent(tensor) || !shapeOf(tensor).hasRank())
    return {};
  Ints sizes = shapeOf(tensor).sizesOrDynamic();
  std::ranges::replace(sizes, -1, 1);
  return sizes;
}

int64_t bytesOf(Value tensor) {
  if (isAbsent(tensor))
    return 0;
  return checkedMul(elementsOf(tensor), static_cast<int64_t>(elementSize(dtypeOf(tensor))));
}

std::vector<Operation *> operatorsOf(FuncOp function) {
  std::vector<Operation *> operators;
  for (Operation &op : function.front())
    if (isOperator(&op))
      operators.push_back(&op);
  return operators;
}

} // namespace graphkiln::runtime
