#include "import/tf/passes/Passes.h"
#include "lite/Pass.h"

namespace graphkiln::tf {
namespace {

const Pass prunePass("tf-prune", "Erases the nodes and functions that nothing needs", prune);

} // namespace

void prune(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  llvm::SetVector<Operation *> live(llvm::from_range, rootFunctions(module));
  for (size_t next = 0; next < live.size(); ++next) {
    mlir::Block &body = cast<FuncOp>(live[next]).front();
    for (Operation &op : llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(body)))) {
      if (op.use_empty())
        op.erase();
      else
        live.insert_range(functionsOf(&op, symbols));
    }
  }
  for (FuncOp function : llvm::make_early_inc_range(module.getOps<FuncOp>()))
    if (!live.contains(function))
      function.erase();
}

void dropControlEdges(ModuleOp module, function_ref<bool(StringRef)> isEffectFree) {
  mlir::SymbolTable symbols(module);
  llvm::DenseSet<Operation *> withEffects;

  auto hasEffects = [&](Operation *op) {
    if (!isCall(op) && !isWhile(op) && !isBranch(op))
      return !isEffectFree(kindOf(op));
    return llvm::any_of(functionsOf(op, symbols),
                        [&](FuncOp f) { return withEffects.contains(f); });
  };
  for (FuncOp function : calleesFirst(module)) {
    Values effects;
    for (Operation &op : function.front().without_terminator()) {
      op.eraseOperands(dataInputs(&op).size(), controlInputs(&op).size());
      if (hasEffects(&op))
        effects.push_back(controlOutput(&op));
    }
    setEffects(function, effects);
    if (!effects.empty())
      withEffects.insert(function);
  }
  prune(module);
}

} // namespace graphkiln::tf
