#include "optimize/Callers.h"

#include "optimize/Match.h"

namespace graphkiln::optimizer {

Callers::Callers(ModuleOp module) {
  if (llvm::all_of(module.getOps<FuncOp>(), [](FuncOp f) { return f.isPublic(); }))
    return;
  llvm::StringMap<int64_t> calls;
  module.walk([&](Operation *op) {
    if (mlir::isMemoryEffectFree(op))
      return;
    // One attribute at a time, as a walk visits a repeated name only once.
    for (mlir::NamedAttribute attribute : op->getAttrs())
      attribute.getValue().walk([&](mlir::FlatSymbolRefAttr name) { ++calls[name.getValue()]; });
  });
  for (auto function : module.getOps<FuncOp>())
    if (function.isPrivate() && calls.lookup(function.getName()) == 1)
      calledOnce[function.getName()] = function;
}

std::optional<std::array<FuncOp, 2>> Callers::ownSubgraphs(Operation *op) const {
  std::array<FuncOp, 2> subgraphs;
  if (auto loop = dyn_cast<WhileOp>(op))
    subgraphs = {calledOnce.lookup(loop.getCond()), calledOnce.lookup(loop.getBody())};
  else if (auto branch = dyn_cast<IfOp>(op))
    subgraphs = {calledOnce.lookup(branch.getThenBranch()),
                 calledOnce.lookup(branch.getElseBranch())};
  return subgraphs[0] && subgraphs[1] ? std::optional(subgraphs) : std::nullopt;
}

} // namespace graphkiln::optimizer
