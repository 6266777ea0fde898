// Removes the arguments and results of loops and branches that nothing depends on.

#include "optimize/Callers.h"
#include "optimize/Match.h"

#include "llvm/ADT/BitVector.h"

namespace graphkiln::optimizer {
namespace {

using llvm::BitVector;

/// What a function needs for its effects, and for those of its results that are asked for.
class Liveness {
public:
  Liveness(FuncOp function, const mlir::SymbolTable &symbols)
      : function(function), neededArguments(function.getNumArguments()) {
    for (Operation &op : function.front().without_terminator())
      if (!lite::isPure(&op, symbols))
        needOp(&op);
    propagate();
  }

  /// Returns the arguments that were not needed before.
  SmallVector<unsigned> needResult(unsigned index) {
    pending.push_back(outputsOf(function)[index]);
    return propagate();
  }

  const BitVector &arguments() const { return neededArguments; }

  /// Erases the given results and arguments, and the ops that are not needed.
  void prune(const BitVector &deadArguments, const BitVector &deadResults) {
    function.front().back().eraseOperands(deadResults);
    for (Operation &op :
         llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(function.front()))))
      if (!neededOps.contains(&op))
        op.erase();
    require(mlir::succeeded(function.eraseResults(deadResults)) &&
                mlir::succeeded(function.eraseArguments(deadArguments)),
            "cannot shorten the signature of a subgraph");
  }

private:
  void needOp(Operation *op) {
    if (neededOps.insert(op).second)
      llvm::append_range(pending, op->getOperands());
  }

  SmallVector<unsigned> propagate() {
    SmallVector<unsigned> found;
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      auto argument = dyn_cast<mlir::BlockArgument>(value);
      if (!argument) {
        needOp(value.getDefiningOp());
      } else if (!neededArguments[argument.getArgNumber()]) {
        neededArguments.set(argument.getArgNumber());
        found.push_back(argument.getArgNumber());
      }
    }
    return found;
  }

  FuncOp function;
  BitVector neededArguments;
  llvm::DenseSet<Operation *> neededOps;
  SmallVector<Value> pending;
};

BitVector usedResults(Operation *op) {
  BitVector used;
  for (Value result : op->getResults())
    used.push_back(!result.use_empty());
  return used;
}

/// `deadInputs` tells of the last operands, which are the subgraphs' arguments.
void pruneCaller(Operation *op, const BitVector &deadInputs, const BitVector &deadResults) {
  size_t leading = op->getNumOperands() - deadInputs.size();
  mlir::OperationState state(op->getLoc(), op->getName());
  state.addAttributes(op->getAttrs());
  for (auto [index, operand] : llvm::enumerate(op->getOperands()))
    if (index < leading || !deadInputs[index - leading])
      state.addOperands(operand);
  Values kept;
  for (mlir::OpResult result : op->getResults())
    if (!deadResults[result.getResultNumber()])
      kept.push_back(result);
  state.addTypes(ValueRange(kept).getTypes());
  Operation *pruned = mlir::OpBuilder(op).create(state);
  for (auto [old, result] : llvm::zip(kept, pruned->getResults()))
    old.replaceAllUsesWith(result);
  op->erase();
}

void pruneLoop(Operation *loop, FuncOp conditionFunction, FuncOp bodyFunction,
               const mlir::SymbolTable &symbols) {
  Liveness condition(conditionFunction, symbols);
  condition.needResult(0);
  Liveness body(bodyFunction, symbols);
  BitVector live = usedResults(loop);
  live |= condition.arguments();
  live |= body.arguments();
  auto pending = llvm::to_vector_of<unsigned>(live.set_bits());
  while (!pending.empty())
    llvm::append_range(pending, body.needResult(pending.pop_back_val()));
  live |= body.arguments();
  if (live.all() || live.none())
    return;
  BitVector dead = live.flip();
  condition.prune(dead, BitVector(1));
  body.prune(dead, dead);
  pruneCaller(loop, dead, dead);
}

void pruneBranches(Operation *op, FuncOp thenFunction, FuncOp elseFunction,
                   const mlir::SymbolTable &symbols) {
  std::array branches{Liveness(thenFunction, symbols), Liveness(elseFunction, symbols)};
  BitVector results = usedResults(op);
  BitVector arguments;
  for (Liveness &branch : branches) {
    for (unsigned index : results.set_bits())
      branch.needResult(index);
    arguments |= branch.arguments();
  }
  if (results.none() || (results.all() && arguments.all()))
    return;
  arguments.flip();
  results.flip();
  for (Liveness &branch : branches)
    branch.prune(arguments, results);
  pruneCaller(op, arguments, results);
}

void pruneSubgraphs(ModuleOp module) {
  Callers callers(module);
  if (!callers.anyOwnSubgraph())
    return;
  mlir::SymbolTable symbols(module);
  for (auto function : module.getOps<FuncOp>()) {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front()))) {
      auto subgraphs = callers.ownSubgraphs(&op);
      if (subgraphs && isa<WhileOp>(op))
        pruneLoop(&op, (*subgraphs)[0], (*subgraphs)[1], symbols);
      else if (subgraphs)
        pruneBranches(&op, (*subgraphs)[0], (*subgraphs)[1], symbols);
    }
  }
  removeDeadCode(module);
}

} // namespace

const Pass pruneSubgraphsPass("prune-subgraphs",
                              "Removes unused arguments and results of loops and branches",
                              pruneSubgraphs);

} // namespace graphkiln::optimizer
