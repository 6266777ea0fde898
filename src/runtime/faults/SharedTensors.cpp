// The runtime lets a view, such as a RESHAPE, share the memory of its operand, and lets some ops
// write their result over an operand. Before such a write it checks that the operand has no other
// reader, and nor has the tensor that first held the memory. It does not check those in between:
//
//   a = add(t, c)     takes the memory of t
//   v = reshape(a)    shares it
//   w = mul(v, d)     overwrites it
//   y = sub(a, ...)   reads w instead of a

#include "runtime/faults/Outputs.h"
#include "runtime/faults/Passes.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

bool isView(Operation *op) {
  return llvm::isa_and_present<ReshapeOp, SqueezeOp, ExpandDimsOp, BitcastOp>(op);
}

bool isComputed(Value value) { return value.getDefiningOp() && !constantOf(value); }

bool mayOverwrite(mlir::OpOperand &use) {
  Operation *op = use.getOwner();
  bool writesInPlace = isa<AddOp, SubOp, MulOp, DivOp>(op) ||
                       (isa<SoftmaxOp, DynamicUpdateSliceOp>(op) && use.getOperandNumber() == 0);
  return writesInPlace && use.get().hasOneUse() && isComputed(use.get()) &&
         !differ(shapeOf(use.get()).elementCount(), shapeOf(op->getResult(0)).elementCount());
}

bool mayBorrowMemory(Value value) {
  Operation *op = value.getDefiningOp();
  if (isView(op))
    return isComputed(op->getOperand(0));
  return op && llvm::any_of(op->getOpOperands(), mayOverwrite);
}

/// Delegates change the order of ops, so an earlier reader counts too.
bool hasSeveralReaders(Value value) {
  return llvm::hasNItemsOrMore(value.user_begin(), value.user_end(), 2,
                               [](Operation *user) { return !isa<ShapeOp, RankOp>(user); });
}

void protectFunction(FuncOp function) {
  // The views behind which lies a tensor that the runtime fails to check.
  llvm::DenseSet<Value> exposed;
  for (Operation &op : function.front()) {
    if (isView(&op)) {
      Value source = op.getOperand(0);
      if (exposed.contains(source) || (hasSeveralReaders(source) && mayBorrowMemory(source)))
        exposed.insert(op.getResult(0));
    }
    mlir::OpBuilder inserter(&op);
    Builder b(inserter, op.getLoc());
    for (mlir::OpOperand &use : op.getOpOperands())
      if (exposed.contains(use.get()) && mayOverwrite(use))
        use.set(separateCopy(b, use.get()));
  }
}

} // namespace

const Pass protectSharedTensors("protect-shared-tensors",
                                "Copy each tensor that the runtime would overwrite too early",
                                onEachFunction<protectFunction>);

} // namespace graphkiln::runtime
