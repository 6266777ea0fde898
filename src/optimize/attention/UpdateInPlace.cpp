#include "optimize/Match.h"
#include "optimize/Permutation.h"

namespace graphkiln::optimizer {
namespace {

// transpose(dynamic_update_slice(transpose(x, p), y, begin), q)
//   ->  dynamic_update_slice(x, transpose(y, q), begin[q])
// Holds when q undoes p, and nothing else reads the update.
LogicalResult updateInPlace(TransposeOp op, Rewriter &rewriter) {
  std::optional<Ints> outer = permutationOf(op);
  auto update = soleProducer<DynamicUpdateSliceOp>(op.getInput());
  if (!outer || !update || !keepsElementType(update))
    return rewriter.decline("no update of its own");
  Operation *before = update.getInput().getDefiningOp();
  if (permutationOf(before) != inverse(*outer))
    return rewriter.decline("it does not undo a transpose of what is updated");
  rewriter.absorb({update});
  return rewriter.replaceWith(rewriter.recreate(
      update, {before->getOperand(0), rewriter.transpose(update.getUpdate(), *outer),
               rewriter.gather(update.getStart(), rewriter.ints(*outer))}));
}

const Rewrite updateInPlaceRule(group::simplify, "update-in-place", updateInPlace);

} // namespace
} // namespace graphkiln::optimizer
