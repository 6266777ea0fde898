// A value that a loop or a branch passes around although nothing needs it, such as one kept for a
// gradient, is cut off from what computes it. Its position stays, and costs nothing when lowered.

#include "import/tf/passes/Passes.h"
#include "lite/Pass.h"

namespace graphkiln::tf {
namespace {

class Detacher {
public:
  explicit Detacher(ModuleOp module) : symbols(module) {}

  /// Readers take what a loop leaves unchanged from before the loop.
  void bypassLoops(FuncOp function) {
    for (NodeOp node : function.getOps<NodeOp>()) {
      if (!isWhile(node))
        continue;
      FuncOp body = bodyOf(node);
      for (mlir::OpResult result : dataOutputs(node))
        if (isLoopInvariant(body, result.getResultNumber()))
          result.replaceAllUsesWith(node->getOperand(result.getResultNumber()));
    }
  }

  void detachIn(FuncOp function) {
    for (Operation &op :
         llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(function.front())))) {
      if (op.use_empty())
        op.erase();
      else if (isWhile(&op))
        detachInLoop(&op);
      else if (isBranch(&op))
        detachInBranches(&op);
    }
  }

private:
  static bool isRead(Operation *op, size_t output) {
    return output < dataOutputs(op).size() && !op->getResult(output).use_empty();
  }

  static void detach(Operation *op, size_t input) {
    mlir::OpBuilder builder(op);
    op->setOperand(
        input, makeConstant(builder, op->getLoc(), Tensor::zeros(DType::Int32, {}), DataType::Int32)
                   .getOutput());
  }

  FuncOp bodyOf(Operation *loop) const {
    FuncOp cond = functionOf(loop, "cond", symbols);
    FuncOp body = functionOf(loop, "body", symbols);
    size_t count = dataInputs(loop).size();
    if (cond.getNumArguments() != count || dataInputs(returnOf(cond)).size() != 1 ||
        body.getNumArguments() != count || dataInputs(returnOf(body)).size() != count ||
        dataOutputs(loop).size() > count)
      refuse(describe(loop), " does not fit its functions");
    return body;
  }

  void detachInLoop(Operation *loop) {
    FuncOp body = bodyOf(loop);
    FuncOp cond = functionOf(loop, "cond", symbols);
    detachIn(cond);
    Operation *end = returnOf(body);
    llvm::SetVector<Value> needed(llvm::from_range, controlInputs(end));
    for (unsigned position = 0; position < body.getNumArguments(); ++position)
      if (isRead(loop, position) || !cond.getArgument(position).use_empty())
        needed.insert(body.getArgument(position));
    for (size_t next = 0; next < needed.size(); ++next) {
      if (auto argument = dyn_cast<mlir::BlockArgument>(needed[next]))
        needed.insert(end->getOperand(argument.getArgNumber()));
      else
        needed.insert_range(needed[next].getDefiningOp()->getOperands());
    }
    for (mlir::BlockArgument argument : body.getArguments()) {
      if (!needed.contains(argument)) {
        end->setOperand(argument.getArgNumber(), argument);
        detach(loop, argument.getArgNumber());
      }
    }
    detachIn(body);
  }

  void detachInBranches(Operation *op) {
    SmallVector<FuncOp, 2> branches = functionsOf(op, symbols);
    for (FuncOp branch : branches) {
      size_t resultCount = dataInputs(returnOf(branch)).size();
      if (branch.getNumArguments() + 1 != dataInputs(op).size() ||
          resultCount < dataOutputs(op).size())
        refuse(describe(op), " does not fit its functions");
      for (size_t position = 0; position < resultCount; ++position)
        if (!isRead(op, position))
          detach(returnOf(branch), position);
      detachIn(branch);
    }
    for (size_t input = 1; input < dataInputs(op).size(); ++input)
      if (llvm::all_of(branches, [&](FuncOp f) { return f.getArgument(input - 1).use_empty(); }))
        detach(op, input);
  }

  mlir::SymbolTable symbols;
};

const Pass detachPass("tf-detach-unused", "Cuts off what loops and branches pass around in vain",
                      detachUnusedValues);

} // namespace

void detachUnusedValues(ModuleOp module) {
  Detacher detacher(module);
  for (FuncOp function : calleesFirst(module))
    detacher.bypassLoops(function);
  for (FuncOp function : rootFunctions(module))
    detacher.detachIn(function);
  prune(module);
}

} // namespace graphkiln::tf
