#pragma once

#include "import/tf/dialect/Graph.h"

namespace graphkiln::tf {

/// Copies parts of a graph into the functions of a new loop or branch, which take the same
/// arguments. An edge from elsewhere becomes a further argument.
class Outliner {
public:
  Outliner(mlir::SymbolTable &symbols, ArrayRef<StringRef> stems);

  /// Adds an argument that starts as `outer`. Returns its position.
  unsigned addArgument(Value outer);
  /// The same, but adds each edge only once.
  unsigned capture(Value outer);
  /// The copies read an argument in place of `edge`.
  void bind(Value edge, unsigned argument) { bound[edge] = argument; }
  /// The copies need not wait for `op`, as the new node stands for it.
  void absorb(Operation *op) { absorbed.insert(op); }
  void waitFor(ValueRange outerControls) { controls.insert_range(outerControls); }

  /// Copies `nodes`, which are in order. Returns what stands for `wanted` there, without the
  /// control edges that the function does not have.
  Values copy(FuncOp function, ArrayRef<Operation *> nodes, ArrayRef<Value> wanted);
  /// The inputs of the new node.
  Values edges() const;

  /// One for each stem.
  SmallVector<FuncOp, 2> functions;

private:
  Values arguments;
  llvm::SetVector<Value> controls;
  llvm::DenseMap<Value, unsigned> bound;
  llvm::DenseSet<Operation *> absorbed;
};

/// Erases `nodes`. Whatever waited for one of them waits for `replacement`; nothing else may be
/// reading them.
void eraseOutlined(ArrayRef<Operation *> nodes, Operation *replacement);

/// Applies `structure` to each function, and to the functions that it returns, which are new.
void structureInward(ModuleOp module,
                     function_ref<SmallVector<FuncOp>(FuncOp, mlir::SymbolTable &)> structure);

} // namespace graphkiln::tf
