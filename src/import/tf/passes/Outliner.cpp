#include "import/tf/passes/Outliner.h"

#include "support/Job.h"
#include "support/Limits.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::tf {

Outliner::Outliner(mlir::SymbolTable &symbols, ArrayRef<StringRef> stems) {
  for (StringRef stem : stems)
    functions.push_back(makeFunction(symbols, stem));
}

unsigned Outliner::addArgument(Value outer) {
  for (FuncOp function : functions)
    function.front().addArgument(outer.getType(), outer.getLoc());
  arguments.push_back(outer);
  return arguments.size() - 1;
}

unsigned Outliner::capture(Value outer) {
  if (!bound.contains(outer))
    bind(outer, addArgument(outer));
  return bound.at(outer);
}

Values Outliner::copy(FuncOp function, ArrayRef<Operation *> nodes, ArrayRef<Value> wanted) {
  mlir::IRMapping copies;
  auto translate = [&](ValueRange originals) {
    Values edges;
    for (Value edge : originals) {
      if (Value copied = copies.lookupOrNull(edge))
        edges.push_back(copied);
      else if (!isControl(edge))
        edges.push_back(function.front().getArgument(capture(edge)));
      else if (!absorbed.contains(edge.getDefiningOp()))
        controls.insert(edge);
    }
    return edges;
  };
  auto builder = mlir::OpBuilder::atBlockEnd(&function.front());
  for (Operation *node : nodes) {
    Values edges = translate(node->getOperands());
    builder.clone(*node, copies)->setOperands(edges);
  }
  return translate(wanted);
}

Values Outliner::edges() const {
  Values all = arguments;
  llvm::append_range(all, controls);
  return all;
}

void eraseOutlined(ArrayRef<Operation *> nodes, Operation *replacement) {
  for (Operation *node : nodes)
    node->eraseOperands(0, node->getNumOperands());
  for (Operation *node : nodes) {
    if (!dataOutputs(node).use_empty())
      unsupported(describe(node), " lies inside a loop or a branch, so it cannot be an output");
    controlOutput(node).replaceAllUsesWith(controlOutput(replacement));
    node->erase();
  }
}

void structureInward(ModuleOp module,
                     function_ref<SmallVector<FuncOp>(FuncOp, mlir::SymbolTable &)> structure) {
  mlir::SymbolTable symbols(module);
  SmallVector<FuncOp> level(module.getOps<FuncOp>());
  for (int64_t depth = 0; !level.empty(); ++depth) {
    require(depth <= limits::nesting, "loops and branches are nested over ", limits::nesting,
            " deep");
    throwIfCancelled();
    for (FuncOp function : std::exchange(level, {})) {
      SmallVector<FuncOp> added = structure(function, symbols);
      if (!added.empty())
        sortInputsFirst(function);
      level.append(added);
    }
  }
}

} // namespace graphkiln::tf
