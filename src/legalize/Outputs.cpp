#include "legalize/Outputs.h"

#include "builder/Builder.h"
#include "lite/Pass.h"

namespace graphkiln::legal {

using namespace lite;

namespace {

/// A RESHAPE to the same shape, made without the builder, which would fold it away.
Value copyOf(Builder &b, Value value) {
  Shape shape = shapeOf(value);
  mlir::OperationState state(value.getLoc(), ReshapeOp::getOperationName());
  state.addOperands({value, shape.isStatic() ? b.ints(shape.sizes()) : b.shape(value)});
  state.addTypes(value.getType());
  return b.opBuilder().create(state)->getResult(0);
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
  for (mlir::OpOperand &result : terminator->getOpOperands()) {
    Value value = result.get();
    if (dtypeOf(value) == DType::Resource || dtypeOf(value) == DType::Variant ||
        passesThrough(function, result))
      continue;
    if (!value.getDefiningOp() || constantOf(value) || !taken.insert(value).second)
      result.set(copyOf(b, value));
  }
}

} // namespace graphkiln::legal
