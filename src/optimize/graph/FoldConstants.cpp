#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// An op that must fail may stand in a branch that is about to be dropped.
SmallVector<Tensor, 1> resultsUnlessInvalid(Operation *op) {
  try {
    return foldResults(op);
  } catch (const Error &error) {
    if (error.kind() == ErrorKind::Cancelled)
      throw;
    return {};
  }
}

// op(constants...)  ->  constant
// Holds for builtins without effects. Weights stay in the compact form that they are stored in.
LogicalResult foldConstants(Operation *op, Rewriter &rewriter) {
  SmallVector<Tensor, 1> tensors = resultsUnlessInvalid(op);
  if (tensors.empty())
    return rewriter.decline("the result is unknown, or not worth storing");
  Values constants;
  for (auto [tensor, result] : llvm::zip(tensors, op->getResults()))
    constants.push_back(rewriter.constant(std::move(tensor), elementTypeOf(result)));
  return rewriter.replaceWith(constants);
}

const Rewrite foldConstantsRule(group::simplify, "fold-constants", foldConstants, 10);

} // namespace
} // namespace graphkiln::optimizer
