#include "lite/Functions.h"
#include "optimize/Match.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::optimizer {
namespace {

// if(constant, x)  ->  the ops of the branch that is taken
// Holds unless the branch has state. The copies lose their symbolic sizes, which another caller's
// copies would share.
LogicalResult inlineBranch(IfOp op, Rewriter &rewriter) {
  std::optional<double> condition = splatOf(op.getCondition());
  if (!condition)
    return rewriter.decline("the condition is not constant");
  FuncOp branch = functionNamed(*condition != 0 ? op.getThenBranch() : op.getElseBranch(),
                                mlir::SymbolTable(op->getParentOfType<ModuleOp>()));
  if (!branch.front().getOps<VariableOp>().empty())
    return rewriter.decline("the branch has state of its own");

  mlir::IRMapping copies;
  copies.map(branch.getArguments(), op.getInputs());
  for (Operation &inner : branch.front().without_terminator())
    for (Value result : rewriter.patternRewriter().clone(inner, copies)->getResults())
      if (!isAbsent(result) && shapeOf(result).hasRank())
        result.setType(
            tensorType(Shape::of(shapeOf(result).sizesOrDynamic()), elementTypeOf(result)));
  return rewriter.replaceWith(
      llvm::map_to_vector(outputsOf(branch), [&](Value output) { return copies.lookup(output); }));
}

const Rewrite inlineBranchRule(group::simplify, "inline-branch", inlineBranch);

} // namespace
} // namespace graphkiln::optimizer
