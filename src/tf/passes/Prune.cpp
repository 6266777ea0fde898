#include "lite/Pass.h"
#include "tf/passes/Passes.h"

namespace graphkiln::tf {
namespace {

const Pass pass("tf-prune", "Erases the nodes and functions that nothing needs", prune);

} // namespace

void prune(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  llvm::SetVector<Operation *> live(llvm::from_range, lite::entryFunctions(module));
  if (FuncOp initializer = initializerOf(module))
    live.insert(initializer);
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
  // A function that is not yet known to be free of effects is taken to have some.
  withEffects.insert_range(module.getOps<FuncOp>());
  auto hasEffects = [&](Operation *op) {
    if (!isCall(op) && !isWhile(op) && !isBranch(op))
      return !isEffectFree(kindOf(op));
    return llvm::any_of(functionsOf(op, symbols),
                        [&](FuncOp f) { return withEffects.contains(f); });
  };
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  for (FuncOp function : llvm::reverse(functions)) {
    Values effects;
    for (Operation &op : function.front().without_terminator()) {
      op.eraseOperands(dataInputs(&op).size(), controlInputs(&op).size());
      if (hasEffects(&op))
        effects.push_back(controlOutput(&op));
    }
    setEffects(function, effects);
    if (effects.empty())
      withEffects.erase(function);
  }
  prune(module);
}

} // namespace graphkiln::tf
