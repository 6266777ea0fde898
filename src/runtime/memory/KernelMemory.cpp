#include "runtime/OpOrder.h"
#include "runtime/memory/Memory.h"
#include "runtime/micro/CustomOps.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

SmallVector<int64_t> detectionScratch(Operation *op) {
  if (op->getNumOperands() != 3 || loadedRank(op->getOperand(0)) != 3)
    return {};
  int64_t boxes = loadedSizes(op->getOperand(0))[1];
  int64_t most = customCount(op, "max_detections");
  SmallVector<int64_t> buffers{arrayBytes(boxes, 1),
                               arrayBytes(product(loadedSizes(op->getOperand(1))), 4)};
  for (int64_t wordsForEachBox : Ints{4, 1, 1, 1, most, most, most, std::min(boxes, most),
                                      std::max(customCount(op, "num_classes"), most)})
    buffers.push_back(arrayBytes(boxes, 4 * wordsForEachBox));
  return buffers;
}

} // namespace

bool isState(Value tensor) {
  return !isAbsent(tensor) &&
         (isUpdatedInPlace(tensor) || tflite::keepsItsResult(tensor.getDefiningOp()));
}

int64_t resourceVariableCount(ModuleOp module) {
  std::set<std::pair<StringRef, StringRef>> variables;
  for (FuncOp function : module.getOps<FuncOp>())
    for (VarHandleOp handle : function.getOps<VarHandleOp>())
      variables.emplace(handle.getContainer(), handle.getSharedName());
  return std::ssize(variables);
}

int64_t arenaBytesOf(Value tensor) {
  if (!isComputed(tensor) || isState(tensor) || tensor.getDefiningOp<VarHandleOp>())
    return 0;
  return alignedForArena(bytesOf(tensor));
}

SmallVector<int64_t> scratchBuffersOf(Operation *op, int64_t pointerBytes) {
  if (isCustom(op, detectionCode))
    return detectionScratch(op);
  if (op->getNumResults() == 0)
    return {};
  Value result = op->getResult(0);
  if (isCustom(op, "SignalRfft"))
    return {arrayBytes(customCount(op, "fft_length"), bitWidth(dtypeOf(result)) / 8)};
  if (isa<AddNOp>(op))
    return {arrayBytes(op->getNumOperands(), pointerBytes)};
  const OpInfo *info = infoOf(op);
  if (!info || op->getNumOperands() < 2)
    return {};
  auto forEachElement = [](Value tensor, int64_t bytes) {
    return arrayBytes(product(loadedSizes(tensor)), bytes);
  };
  int64_t perAxis = arrayBytes(loadedRank(op->getOperand(0)), 4);
  SmallVector<int64_t> buffers;
  if (isa<TransposeConvOp>(op)) {
    if (isQuantized(result))
      buffers.push_back(forEachElement(result, bitWidth(dtypeOf(result)) / 2));
    if (Value bias = op->getOperand(3); !isAbsent(bias) && dtypeOf(bias) == DType::Int16)
      buffers.push_back(forEachElement(bias, 8));
  } else if (isLayer(op) && dtypeOf(op->getOperand(1)) == DType::Int4) {
    buffers = {forEachElement(op->getOperand(1), 1)};
  } else if (info->role == Role::Reduction) {
    buffers = {perAxis, forEachElement(op->getOperand(1), 4)};
    if (isa<MeanOp, SumOp>(op) && isQuantized(result))
      buffers.push_back(forEachElement(result, 4));
  } else if (isa<MirrorPadOp>(op)) {
    buffers.assign(2, perAxis);
  } else if (constexpr unsigned cellState = 19;
             isa<UnidirectionalSequenceLstmOp>(op) && op->getNumOperands() > cellState) {
    buffers.assign(4, alignedForArena(bytesOf(op->getOperand(cellState))));
  } else if (isa<SvdfOp>(op)) {
    buffers = {forEachElement(result, 4 * std::max<int64_t>(intOption(op, "rank"), 0))};
    if (isQuantized(result))
      buffers.push_back(forEachElement(result, 4));
  }
  return buffers;
}

int64_t scratchBytesOf(Operation *op) {
  SmallVector<int64_t> buffers = scratchBuffersOf(op, sizeof(uint64_t));
  return std::accumulate(buffers.begin(), buffers.end(), int64_t{0}, checkedAdd);
}

bool mayOverwrite(Operation *op, Value operand) {
  if (isa<DynamicUpdateSliceOp>(op))
    return arenaBytesOf(operand) > 0 && operand == op->getOperand(0) &&
           operand != op->getOperand(1) && operand != op->getOperand(2);
  if (isa<QuantizeOp>(op))
    return arenaBytesOf(operand) > 0 && bytesOf(operand) == bytesOf(op->getResult(0));
  // Each of these reads an element before it writes the one at the same place, also in the kernels
  // that are tuned for a processor.
  return isa<ReshapeOp, AddOp, SubOp, MulOp, ReluOp, Relu6Op, LeakyReluOp, HardSwishOp, LogisticOp,
             TanhOp>(op) &&
         arenaBytesOf(operand) > 0 && dtypeOf(operand) == dtypeOf(op->getResult(0)) &&
         (isa<ReshapeOp>(op) ? operand == op->getOperand(0)
                             : shapeOf(operand) == shapeOf(op->getResult(0)));
}

} // namespace graphkiln::runtime
