#include "runtime/OpOrder.h"

#include "runtime/rules/Rules.h"
#include "tflite/Format.h"

namespace graphkiln::runtime {
using namespace lite;

OpGraph::OpGraph(FuncOp function, bool (*keepsOrder)(Operation *))
    : ops(operatorsOf(function)), predecessors(ops.size()) {
  llvm::DenseMap<Operation *, unsigned> positions;
  std::optional<unsigned> lastOrdered;
  for (auto [position, op] : llvm::enumerate(ops)) {
    if (keepsOrder(op)) {
      if (lastOrdered)
        predecessors[position].push_back(*lastOrdered);
      lastOrdered = position;
    }
    for (Value operand : op->getOperands())
      if (auto found = positions.find(operand.getDefiningOp()); found != positions.end())
        predecessors[position].push_back(found->second);
    positions[op] = position;
  }
}

bool isUpdatedInPlace(Value value) {
  auto argument = dyn_cast<mlir::BlockArgument>(value);
  if (!argument)
    return isa<VariableOp>(value.getDefiningOp());
  auto function = cast<FuncOp>(argument.getOwner()->getParentOp());
  return function.getArgAttr(argument.getArgNumber(), tflite::stateAttr) != nullptr;
}

bool isOrderedByRuntime(Operation *op) {
  return isa<IfOp, WhileOp, CallOnceOp>(op) ||
         llvm::any_of(tensorsOf(op), [](Value v) { return dtypeOf(v) == DType::Resource; });
}

bool touchesState(Operation *op) {
  return isOrderedByRuntime(op) || !mlir::isMemoryEffectFree(op) ||
         llvm::any_of(op->getOperands(), isUpdatedInPlace);
}

void reorder(FuncOp function, ArrayRef<Operation *> order) {
  // What is no operator has no operands, and so may stay behind at the start.
  for (Operation *op : order)
    op->moveBefore(function.front().getTerminator());
}

} // namespace graphkiln::runtime
