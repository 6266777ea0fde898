// Tells loops and branches what is known about their arguments. The arguments that this leaves
// unused are for `prune-subgraphs`.

#include "optimize/Callers.h"
#include "optimize/Match.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::optimizer {
namespace {

using Subgraphs = std::array<FuncOp, 2>;

/// The copy shares its bytes with `weights`, in memory and in the file.
void replaceArgument(Subgraphs subgraphs, unsigned index, Value weights) {
  for (FuncOp function : subgraphs) {
    if (function.getArgument(index).use_empty())
      continue;
    auto inserter = mlir::OpBuilder::atBlockBegin(&function.front());
    mlir::IRMapping copies;
    if (auto dequantize = weights.getDefiningOp<DequantizeOp>())
      inserter.clone(*dequantize.getInput().getDefiningOp(), copies);
    Value copy = inserter.clone(*weights.getDefiningOp(), copies)->getResult(0);
    function.getArgument(index).replaceAllUsesWith(copy);
  }
}

void mergeArguments(Subgraphs subgraphs, unsigned from, unsigned into) {
  for (FuncOp function : subgraphs)
    function.getArgument(from).replaceAllUsesWith(function.getArgument(into));
}

/// The constant that the body adds to a value in each round, or the null value if it passes the
/// value on unchanged.
std::optional<Value> stepOf(FuncOp body, unsigned index) {
  Value argument = body.getArgument(index);
  Value next = outputsOf(body)[index];
  if (next == argument)
    return Value();
  auto add = next.getDefiningOp<AddOp>();
  if (!add || add.getLhs() != argument || !constantOf(add.getRhs()) || isQuantized(next) ||
      add.getActivation() != Activation::None)
    return std::nullopt;
  return add.getRhs();
}

/// A value that never changes is the loop's operand, and two that start and step alike are one.
void propagateIntoLoop(Operation *loop, Subgraphs subgraphs) {
  llvm::DenseMap<std::pair<Value, Value>, unsigned> firstWithCourse;
  for (unsigned index = 0; index < loop->getNumOperands(); ++index) {
    Value initial = loop->getOperand(index);
    std::optional<Value> step = stepOf(subgraphs[1], index);
    if (!step)
      continue;
    if (!*step)
      loop->getResult(index).replaceAllUsesWith(initial);
    if (!*step && isWeights(initial)) {
      replaceArgument(subgraphs, index, initial);
    } else if (auto [first, isNew] = firstWithCourse.try_emplace({initial, *step}, index); !isNew) {
      mergeArguments(subgraphs, index, first->second);
      loop->getResult(index).replaceAllUsesWith(loop->getResult(first->second));
    }
  }
}

void propagateIntoBranches(IfOp op, Subgraphs subgraphs) {
  llvm::DenseMap<Value, unsigned> firstWithValue;
  for (auto [index, operand] : llvm::enumerate(op.getInputs())) {
    if (isWeights(operand))
      replaceArgument(subgraphs, index, operand);
    else if (auto [first, isNew] = firstWithValue.try_emplace(operand, index); !isNew)
      mergeArguments(subgraphs, index, first->second);
  }
}

void propagateIntoSubgraphs(ModuleOp module) {
  Callers callers(module);
  if (!callers.anyOwnSubgraph())
    return;
  for (auto function : module.getOps<FuncOp>()) {
    for (Operation &op : function.front()) {
      std::optional<Subgraphs> subgraphs = callers.ownSubgraphs(&op);
      if (subgraphs && isa<WhileOp>(op))
        propagateIntoLoop(&op, *subgraphs);
      else if (subgraphs)
        propagateIntoBranches(cast<IfOp>(op), *subgraphs);
    }
  }
  for (auto function : module.getOps<FuncOp>())
    refreshFunctionType(function);
}

} // namespace

const Pass propagateIntoSubgraphsPass("propagate-into-subgraphs",
                                      "Moves constants into loops and branches",
                                      propagateIntoSubgraphs);

} // namespace graphkiln::optimizer
