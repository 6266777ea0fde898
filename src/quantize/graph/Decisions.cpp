// The ops of decision trees, and all that leads to them. No rounding is small for a tree: the least
// can take another branch.

#include "quantize/graph/Decisions.h"

#include "lite/Functions.h"
#include "lite/Queries.h"
#include "quantize/Grid.h"
#include "quantize/graph/Hazards.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// gather(constant, cast(comparison) + node), where the comparison picks one of two successors.
Operation *branchTakenBy(Operation *op) {
  auto edge = isa<GatherOp>(op) && constantOf(op->getOperand(0))
                  ? op->getOperand(1).getDefiningOp<AddOp>()
                  : nullptr;
  if (!edge)
    return nullptr;
  for (Value term : edge->getOperands()) {
    Operation *test = term.getDefiningOp<CastOp>();
    test = test ? test->getOperand(0).getDefiningOp() : nullptr;
    if (test && isComparison(test) && isFloat32(test->getOperand(0)))
      return test;
  }
  return nullptr;
}

} // namespace

bool leadsToTree(Operation *op) {
  constexpr size_t mostOps = 8192;
  llvm::SetVector<Operation *> reached;
  reached.insert(op);
  for (size_t i = 0; i < std::min(reached.size(), mostOps); ++i) {
    if (branchTakenBy(reached[i]))
      return true;
    if (!isLayer(reached[i]))
      reached.insert_range(reached[i]->getUsers());
  }
  return false;
}

void Positions::addDecisions(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  llvm::DenseMap<Operation *, SmallVector<Operation *, 1>> callers;
  llvm::SetVector<Operation *> before, after;
  module.walk([&](Operation *op) {
    for (FuncOp callee : calleesOf(op, symbols))
      callers[callee].push_back(op);
    if (Operation *test = branchTakenBy(op)) {
      before.insert(test);
      after.insert(op);
    }
  });
  for (size_t i = 0; i < before.size(); ++i) {
    Operation *op = before[i];
    for (FuncOp callee : calleesOf(op, symbols))
      before.insert(callee.front().getTerminator());
    for (Value operand : op->getOperands()) {
      if (isFloat32(operand))
        sources.insert(operand);
      if (Operation *producer = operand.getDefiningOp())
        before.insert(producer);
      else
        before.insert_range(callers.lookup(op->getParentOp()));
    }
  }
  // The leaves and their sum decide the class, up to a layer that weighs them.
  for (size_t i = 0; i < after.size(); ++i) {
    if (isa<mlir::func::ReturnOp>(after[i]))
      after.insert_range(callers.lookup(after[i]->getParentOp()));
    for (Operation *user : after[i]->getUsers())
      if (!isLayer(user))
        after.insert(user);
  }
  ops.insert_range(before);
  ops.insert_range(after);
}

} // namespace graphkiln::quantize
