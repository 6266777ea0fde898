#include "optimize/Permutation.h"
#include "optimize/layout/Relayout.h"

namespace graphkiln::optimizer {
namespace {

// transpose(transpose(x, p), q)  ->  transpose(x, p[q]),  or x when that moves nothing
LogicalResult mergeTransposes(TransposeOp op, Rewriter &rewriter) {
  std::optional<Ints> outer = permutationOf(op);
  if (outer && isIdentity(*outer))
    return rewriter.replaceWith(op.getInput());
  Operation *producer = op.getInput().getDefiningOp();
  std::optional<Ints> inner = permutationOf(producer);
  if (!outer || !inner)
    return rewriter.decline("no two constant permutations in a row");
  return rewriter.replaceWith(
      rewriter.transpose(producer->getOperand(0), permuted(*inner, *outer)));
}

// transpose(reshape(transpose(x, p)), q)  ->  reshape(transpose(x, r))
// Holds when q keeps together the axes that the reshape mixes, and nothing else reads the inner
// ops.
LogicalResult mergeAcrossReshape(TransposeOp op, Rewriter &rewriter) {
  std::optional<Ints> outer = permutationOf(op);
  Operation *reshape = soleProducer(op.getInput());
  if (!outer || !isReshape(reshape))
    return rewriter.decline("no reshape of its own");
  Value middle = reshape->getOperand(0);
  std::optional<Ints> inner = permutationOf(soleProducer(middle));
  if (!inner)
    return rewriter.decline("no transpose of its own before the reshape");
  std::optional<Ints> earlier = acrossReshape(shapeOf(op.getInput()), shapeOf(middle), *outer);
  if (!earlier || !hasPermutableShape(reshape))
    return rewriter.decline("the transpose cannot cross the reshape");
  Value source = middle.getDefiningOp()->getOperand(0);
  return rewriter.replaceWith(permutedReshape(
      rewriter, reshape, rewriter.transpose(source, permuted(*inner, *earlier)), *outer));
}

// reshape(transpose(reshape(x), p))  ->  reshape(transpose(x, q))
// Holds when p keeps together the axes that the first reshape mixes, nothing else reads the inner
// ops, and the transpose gets no rank that fewer delegates take.
LogicalResult transposeBeforeReshapes(ReshapeOp op, Rewriter &rewriter) {
  Operation *transpose = soleProducer(op.getInput());
  std::optional<Ints> permutation = permutationOf(transpose);
  Operation *first = permutation ? soleProducer(transpose->getOperand(0)) : nullptr;
  if (!isReshape(op) || !isReshape(first))
    return rewriter.decline("no transpose of its own between two reshapes");
  Value source = first->getOperand(0);
  std::optional<Ints> earlier =
      acrossReshape(shapeOf(first->getResult(0)), shapeOf(source), *permutation);
  if (!earlier || rankOf(source) > std::max(highestCommonRank, std::ssize(*permutation)))
    return rewriter.decline("the transpose cannot cross the first reshape");
  return rewriter.replaceWith(
      rewriter.reshapeTo(rewriter.transpose(source, *earlier), op.getShape()));
}

// transpose(x)  ->  reshape(x)
// Holds when only axes of size 1 move.
LogicalResult transposeAsReshape(TransposeOp op, Rewriter &rewriter) {
  std::optional<Ints> permutation = permutationOf(op);
  if (!permutation || !keepsOrder(shapeOf(op.getInput()), *permutation))
    return rewriter.decline("elements change their order");
  std::optional<Ints> sizes = reshapeSizes(shapeOf(op.getOutput()));
  if (!sizes)
    return rewriter.decline("no constant spells the shape");
  return rewriter.replaceWith(rewriter.reshape(op.getInput(), *sizes));
}

// shape(transpose(x, p))  ->  gather(shape(x), p)
// The transpose may then have no reader left.
LogicalResult shapeOfTranspose(ShapeOp op, Rewriter &rewriter) {
  Operation *transpose = op.getInput().getDefiningOp();
  std::optional<Ints> permutation = permutationOf(transpose);
  if (!permutation)
    return rewriter.decline("no transpose before it");
  Value sizes = rewriter.recreate(op, transpose->getOperand(0)).front();
  return rewriter.replaceWith(rewriter.gather(sizes, rewriter.ints(*permutation)));
}

const Rewrite mergeTransposesRule(group::simplify, "merge-transposes", mergeTransposes, 3);
const Rewrite mergeAcrossReshapeRule(group::simplify, "merge-transposes", mergeAcrossReshape, 2);
const Rewrite transposeBeforeReshapesRule(group::simplifyLate, "merge-transposes",
                                          transposeBeforeReshapes);
const Rewrite transposeAsReshapeRule(group::simplifyLate, "transpose-as-reshape",
                                     transposeAsReshape);
const Rewrite shapeOfTransposeRule(group::simplify, "shape-of-transpose", shapeOfTranspose);

} // namespace
} // namespace graphkiln::optimizer
