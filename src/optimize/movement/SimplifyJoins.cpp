// Concatenations and packs, and the splits and unpacks that undo them.

#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// The axis that a join or a split works along, counted in the whole tensor from the front.
std::optional<int64_t> axisOf(Operation *op) {
  if (!llvm::isa_and_present<ConcatenationOp, PackOp, UnpackOp, SplitOp, SplitVOp>(op) ||
      !keepsElementType(op) || activationOf(op) != Activation::None)
    return std::nullopt;
  Shape whole = shapeOf(isa<ConcatenationOp, PackOp>(op) ? op->getResult(0) : dataOperand(op));
  std::optional<Ints> axis = isa<SplitOp, SplitVOp>(op)
                                 ? constantInts(op->getOperand(isa<SplitOp>(op) ? 0 : 2))
                                 : Ints{intOption(op, "axis")};
  if (!whole.hasRank() || !axis)
    return std::nullopt;
  return normalizeAxis(axis->front(), whole.rank());
}

/// The op whose results are, all of them and in order, the first of `values`.
Operation *splitAtFront(ValueRange values) {
  Operation *split = values.front().getDefiningOp();
  bool matches = axisOf(split) && isa<UnpackOp, SplitOp, SplitVOp>(split) &&
                 llvm::equal(split->getResults(), values.take_front(split->getNumResults()));
  return matches ? split : nullptr;
}

// concat(a, concat(b, c), empty, all of split(d))  ->  concat(a, b, c, d)
// Holds for inner ops along the same axis. An inner concatenation must have no other reader, and
// XNNPACK must still take the longer one.
LogicalResult flattenConcat(ConcatenationOp op, Rewriter &rewriter) {
  constexpr size_t mostDelegatedInputs = 4;
  std::optional<int64_t> axis = axisOf(op);
  if (!axis)
    return rewriter.decline("not a plain concatenation");
  Values parts;
  for (ValueRange rest = op.getInputs(); !rest.empty();) {
    Value part = rest.front();
    auto inner = soleProducer<ConcatenationOp>(part);
    if (Operation *split = splitAtFront(rest);
        split && !isa<UnpackOp>(split) && axisOf(split) == axis) {
      parts.push_back(dataOperand(split));
      rest = rest.drop_front(split->getNumResults());
      continue;
    }
    rest = rest.drop_front();
    if (axisOf(inner) == axis &&
        parts.size() + inner->getNumOperands() + rest.size() <= mostDelegatedInputs)
      llvm::append_range(parts, inner.getInputs());
    else if (!shapeOf(part).hasRank() || shapeOf(part)[*axis] != 0)
      parts.push_back(part);
  }
  if (parts.empty() || llvm::equal(parts, op.getInputs()))
    return rewriter.decline("no operand can be simplified");
  return rewriter.replaceWith(rewriter.concat(parts, *axis));
}

// pack(all of unpack(x, i), j)  ->  x with axis i moved to j
// Holds when the parts are in their order.
LogicalResult packOfUnpack(PackOp op, Rewriter &rewriter) {
  Operation *unpack = splitAtFront(op.getInputs());
  if (!axisOf(op) || !llvm::isa_and_present<UnpackOp>(unpack) ||
      unpack->getNumResults() != op->getNumOperands())
    return rewriter.decline("not all the parts of one tensor, in order");
  if (axisOf(unpack) != axisOf(op) && !isTransposable(dataOperand(unpack)))
    return rewriter.decline("TRANSPOSE does not take the tensor");
  return rewriter.replaceWith(rewriter.moveAxis(dataOperand(unpack), *axisOf(unpack), *axisOf(op)));
}

// unpack(pack(a, b)),  split(concat(a, b))  ->  a, b
// Holds along one axis, when the parts have the sizes that were joined.
LogicalResult splitOfJoin(Operation *op, Rewriter &rewriter) {
  std::optional<int64_t> axis = isa<UnpackOp, SplitOp, SplitVOp>(op) ? axisOf(op) : std::nullopt;
  Operation *join = axis ? dataOperand(op).getDefiningOp() : nullptr;
  if (!join || axisOf(join) != axis ||
      !(isa<UnpackOp>(op) ? isa<PackOp>(join) : isa<ConcatenationOp>(join)))
    return rewriter.decline("no join along the same axis");
  auto sameShape = [](Value a, Value b) { return shapeOf(a) == shapeOf(b); };
  if (!llvm::equal(join->getOperands(), op->getResults(), sameShape))
    return rewriter.decline("it is cut at other places");
  return rewriter.replaceWith(join->getOperands());
}

// reshape(pack(a, b, axis))  ->  reshape(concat(a, b, axis))
// Holds unless the new axis is the last. XNNPACK has no PACK, and the reshape is there anyway.
LogicalResult packAsConcat(ReshapeOp op, Rewriter &rewriter) {
  auto pack = soleProducer<PackOp>(op.getInput());
  std::optional<int64_t> axis = axisOf(pack);
  if (!axis || !isReshape(op) || *axis == rankOf(op.getInput()) - 1)
    return rewriter.decline("no pack of its own before an axis of its parts");
  rewriter.absorb(pack.getOperation());
  return rewriter.replaceWith(
      rewriter.reshapeTo(rewriter.concat(Values(pack.getInputs()), *axis), op.getShape()));
}

// concat(reshape(a), reshape(b))  ->  reshape(concat(a, b)),  or pack(a, b) along the last axis
// Holds when each reshape only adds the axis of the concatenation, and has no other reader.
LogicalResult concatOfExpanded(ConcatenationOp op, Rewriter &rewriter) {
  std::optional<int64_t> axis = axisOf(op);
  if (!axis)
    return rewriter.decline("not a plain concatenation");
  Values parts;
  for (Value input : op.getInputs()) {
    Operation *reshape = soleProducer(input);
    if (!isReshape(reshape) || !shapeOf(input).hasRank() || shapeOf(input)[*axis] != 1)
      return rewriter.decline("an operand has no reshape of its own to a unit axis");
    Dims dims = shapeOf(input).dims();
    dims.erase(dims.begin() + *axis);
    if (shapeOf(reshape->getOperand(0)) != Shape(dims))
      return rewriter.decline("a reshape does more than add the axis");
    parts.push_back(reshape->getOperand(0));
  }
  std::optional<Ints> sizes = reshapeSizes(shapeOf(op.getOutput()));
  if (sizes && *axis < rankOf(parts.front()))
    return rewriter.replaceWith(rewriter.reshape(rewriter.concat(parts, *axis), *sizes));
  if (!PackOp::info().takes(elementTypeOf(op.getOutput())))
    return rewriter.decline("PACK does not take the type");
  return rewriter.replaceWith(rewriter.pack(parts, *axis));
}

// concat(all of unpack(x, i), i)  ->  reshape(x)
// Holds when the parts are in their order, and are joined along the axis that followed theirs.
LogicalResult concatOfUnpack(ConcatenationOp op, Rewriter &rewriter) {
  Operation *unpack = splitAtFront(op.getInputs());
  std::optional<Ints> sizes = reshapeSizes(shapeOf(op.getOutput()));
  if (!llvm::isa_and_present<UnpackOp>(unpack) || unpack->getNumResults() != op->getNumOperands())
    return rewriter.decline("not all the parts of one tensor, in order");
  if (axisOf(op) != axisOf(unpack) || !sizes)
    return rewriter.decline("elements change their order");
  return rewriter.replaceWith(rewriter.reshape(dataOperand(unpack), *sizes));
}

const Rewrite flattenConcatRule(group::simplify, "simplify-joins", flattenConcat, 2);
const Rewrite packOfUnpackRule(group::simplify, "simplify-joins", packOfUnpack);
const Rewrite splitOfJoinRule(group::simplify, "simplify-joins", splitOfJoin);
const Rewrite packAsConcatRule(group::simplify, "simplify-joins", packAsConcat);
const Rewrite concatOfExpandedRule(group::simplifyLate, "simplify-joins", concatOfExpanded);
const Rewrite concatOfUnpackRule(group::simplify, "simplify-joins", concatOfUnpack);

} // namespace
} // namespace graphkiln::optimizer
