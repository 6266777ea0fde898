#include "legalize/Outputs.h"

#include "builder/Builder.h"
#include "lite/Pass.h"

namespace graphkiln::legal {

using namespace lite;

namespace {

/// A RESHAPE or a BROADCAST_TO to the same shape, made without the builder, which would fold it
/// away.
template <typename Op> Value copyOf(Builder &b, Value value) {
  Shape shape = shapeOf(value);
  mlir::OperationState state(value.getLoc(), Op::getOperationName());
  state.addOperands({value, shape.isStatic() ? b.ints(shape.sizes()) : b.shape(value)});
  state.addTypes(value.getType());
  return b.opBuilder().create(state)->getResult(0);
}

/// The runtime may compute these once, while it prepares the subgraph. IF never receives such a
/// result, and frees it twice. BROADCAST_TO is a copy that always runs.
llvm::DenseSet<Value> computedEarly(FuncOp function) {
  llvm::DenseSet<Value> early;
  auto isEarly = [&](Value value) { return early.contains(value); };
  for (Operation &op : function.front())
    if (isa<ConstOp, NoneOp, ShapeOp, RankOp>(op) ||
        (op.getNumOperands() > 0 && !isa<BroadcastToOp>(op) &&
         llvm::all_of(op.getOperands(), isEarly)))
      early.insert_range(op.getResults());
  return early;
}

/// The runtime knows a loop value that stays where it is.
bool passesThrough(FuncOp function, mlir::OpOperand &result) {
  auto argument = dyn_cast<mlir::BlockArgument>(result.get());
  return function.isPrivate() && argument && argument.getArgNumber() == result.getOperandNumber();
}

const Pass pass("separate-outputs",
                "Copy each output that is an input, a constant or another output",
                [](ModuleOp module) {
                  for (FuncOp function : module.getOps<FuncOp>())
                    separateOutputs(function);
                });

} // namespace

void separateOutputs(FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  mlir::OpBuilder inserter(terminator);
  Builder b(inserter, terminator->getLoc());
  llvm::DenseSet<Value> taken;
  llvm::DenseSet<Value> early =
      function.isPrivate() ? computedEarly(function) : llvm::DenseSet<Value>();
  for (mlir::OpOperand &result : terminator->getOpOperands()) {
    Value value = result.get();
    if (dtypeOf(value) == DType::Resource || dtypeOf(value) == DType::Variant ||
        passesThrough(function, result))
      continue;
    if (early.contains(value) && BroadcastToOp::info().takes(elementTypeOf(value)))
      result.set(copyOf<BroadcastToOp>(b, value));
    else if (!value.getDefiningOp() || constantOf(value) || !taken.insert(value).second)
      result.set(copyOf<ReshapeOp>(b, value));
  }
}

} // namespace graphkiln::legal
