#include "runtime/OpOrder.h"
#include "runtime/memory/Memory.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

int64_t alignedForArena(int64_t bytes) {
  constexpr int64_t alignment = 16;
  return checkedMul(ceilDiv(bytes, alignment), alignment);
}

int64_t arrayBytes(int64_t count, int64_t bytesEach) {
  return alignedForArena(checkedMul(count, bytesEach));
}

} // namespace

int64_t arenaBytesOf(Value tensor) {
  if (!isComputed(tensor) || isUpdatedInPlace(tensor) || tensor.getDefiningOp<VarHandleOp>())
    return 0;
  return alignedForArena(bytesOf(tensor));
}

int64_t scratchBytesOf(Operation *op) {
  const OpInfo *info = infoOf(op);
  if (!info || op->getNumOperands() < 2 || op->getNumResults() == 0)
    return 0;
  auto countOf = [](Value tensor) { return product(loadedSizes(tensor)); };
  Value result = op->getResult(0);
  int64_t perAxis = arrayBytes(loadedRank(op->getOperand(0)), 4);
  if (isa<TransposeConvOp>(op))
    return isQuantized(result) ? arrayBytes(countOf(result), bitWidth(dtypeOf(result)) / 2) : 0;
  if (info->quantRule == QuantRule::Weighted && dtypeOf(op->getOperand(1)) == DType::Int4)
    return arrayBytes(countOf(op->getOperand(1)), 1);
  if (info->role == Role::Reduction) {
    bool accumulates = isa<MeanOp, SumOp>(op) && isQuantized(result);
    return perAxis + arrayBytes(countOf(op->getOperand(1)), 4) +
           (accumulates ? arrayBytes(countOf(result), 4) : 0);
  }
  if (isa<AddNOp>(op))
    return arrayBytes(op->getNumOperands(), sizeof(uint64_t));
  if (isa<MirrorPadOp>(op))
    return 2 * perAxis;
  constexpr unsigned cellState = 19;
  if (isa<UnidirectionalSequenceLstmOp>(op) && op->getNumOperands() > cellState)
    return checkedMul(4, alignedForArena(bytesOf(op->getOperand(cellState))));
  if (isa<SvdfOp>(op)) {
    int64_t filtered = checkedMul(countOf(result), intOption(op, "rank"));
    return arrayBytes(std::max<int64_t>(filtered, 0), 4) +
           (isQuantized(result) ? arrayBytes(countOf(result), 4) : 0);
  }
  return 0;
}

bool mayOverwrite(Operation *op, Value operand) {
  // Each of these reads an element before it writes the one at the same place, also in the kernels
  // that are tuned for a processor.
  return isa<ReshapeOp, AddOp, SubOp, MulOp, ReluOp, Relu6Op, LeakyReluOp, HardSwishOp, LogisticOp,
             TanhOp>(op) &&
         arenaBytesOf(operand) > 0 && dtypeOf(operand) == dtypeOf(op->getResult(0)) &&
         (isa<ReshapeOp>(op) ? operand == op->getOperand(0)
                             : shapeOf(operand) == shapeOf(op->getResult(0)));
}

} // namespace graphkiln::runtime
