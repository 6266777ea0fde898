// Every call has a function of its own, so inlining moves the body rather than copying it.

#include "import/tf/passes/Passes.h"
#include "lite/Pass.h"

namespace graphkiln::tf {
namespace {

/// There, a body's constants would escape the branch or the frame of their call.
bool hasRawControlFlow(FuncOp function) {
  return llvm::any_of(function.front(), [](Operation &op) {
    return isSwitch(&op) || isKind(&op, {"Enter", "RefEnter"});
  });
}

/// Makes the body wait for what the call waited for.
void inheritControlInputs(FuncOp callee, ValueRange controls) {
  for (Operation &op : callee.front().without_terminator()) {
    auto comesFromBody = [](Value edge) {
      return edge.getDefiningOp() && !isa<ConstOp>(edge.getDefiningOp());
    };
    if (!isa<ConstOp>(op) && llvm::none_of(op.getOperands(), comesFromBody))
      addControlInputs(&op, controls);
  }
}

/// Returns the control edge that stands for the call, if it has effects.
Value inlineCall(NodeOp call, FuncOp callee) {
  Operation *end = returnOf(callee);
  if (dataInputs(call).size() != callee.getNumArguments() ||
      dataOutputs(call).size() > dataInputs(end).size())
    refuse(describe(call), " does not fit its function");
  inheritControlInputs(callee, controlInputs(call));
  for (auto [argument, edge] : llvm::zip(callee.getArguments(), dataInputs(call)))
    argument.replaceAllUsesWith(edge);
  call->getBlock()->getOperations().splice(call->getIterator(), callee.front().getOperations(),
                                           callee.front().begin(), end->getIterator());
  dataOutputs(call).replaceAllUsesWith(dataInputs(end).take_front(dataOutputs(call).size()));

  Values finished(controlInputs(end));
  bool hasEffects = !finished.empty();
  llvm::append_range(finished, controlInputs(call));
  mlir::OpBuilder builder(call);
  Value done = controlOutput(makeNode(builder, call.getLoc(), "NoOp", finished, 0));
  controlOutput(call).replaceAllUsesWith(done);
  call.erase();
  return hasEffects ? done : nullptr;
}

const Pass inlinePass("tf-inline", "Replaces calls by their bodies", inlineCalls);

} // namespace

void inlineCalls(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  for (FuncOp function : calleesFirst(module)) {
    if (hasRawControlFlow(function))
      continue;
    Values effects;
    for (NodeOp node : llvm::make_early_inc_range(function.getOps<NodeOp>())) {
      if (!isCall(node))
        continue;
      FuncOp callee = functionOf(node, "f", symbols);
      if (hasRawControlFlow(callee))
        continue;
      if (Value done = inlineCall(node, callee))
        effects.push_back(done);
      symbols.erase(callee);
    }
    llvm::append_range(effects, controlInputs(returnOf(function)));
    setEffects(function, effects);
  }
}

} // namespace graphkiln::tf
