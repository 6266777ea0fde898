// Runs an op at another rank, between reshapes. Slices, pads, transposes, products and broadcasts
// of too high a rank are left to the legaliser's rewrites.

#include "runtime/rewrites/Groups.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

bool isElementwise(Operation *op) {
  return infoOf(op) && (infoOf(op)->role == Role::Unary || infoOf(op)->role == Role::Binary ||
                        isa<SelectV2Op>(op));
}

bool worksOnRows(Operation *op) { return isa<SoftmaxOp, LogSoftmaxOp, L2NormalizationOp>(op); }

/// The operands with axes of size 1 in front, up to `rank`. A constant number stays as it is.
Values operandsAtRank(Builder &b, Operation *op, int64_t rank) {
  return llvm::map_to_vector<4>(op->getOperands(), [&](Value operand) {
    bool isNumber = isElementwise(op) && isStored(operand) && loadedRank(operand) == 0;
    return isNumber ? operand : b.reshape(operand, withRank(loadedSizes(operand), rank));
  });
}

bool hasOperandBelow(Operation *op, int64_t rank) {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return loadedRank(operand) < rank && (isComputed(operand) || loadedRank(operand) > 0);
  });
}

// op(a, b)  ->  op(reshape(a), reshape(b)),  each with the rank of the result
LogicalResult alignRanks(Operation *op, Rewriter &rewriter) {
  if (!isElementwise(op) || !hasPlainTensors(op) || !hasOperandBelow(op, highestRank(op)))
    return rewriter.decline("no broadcast between fixed shapes of different ranks");
  return rewriter.replaceWith(rewriter.recreate(op, operandsAtRank(rewriter, op, highestRank(op))));
}

// op(x)  ->  reshape(op(reshape(x) to rank 4)),  for arithmetic, softmax and concatenation
LogicalResult raiseRank(Operation *op, Rewriter &rewriter) {
  if ((!isElementwise(op) && !worksOnRows(op) && !isa<ConcatenationOp>(op)) ||
      !hasPlainTensors(op) || highestRank(op) >= portableRank)
    return rewriter.decline("no such op on fixed shapes of a low rank");
  SmallVector<Option, 1> changes;
  if (auto join = dyn_cast<ConcatenationOp>(op))
    changes.emplace_back("axis", normalizeAxis(join.getAxis(), highestRank(op)) + portableRank -
                                     highestRank(op));
  return replaceReshaped(
      op, rewriter, rewriter.recreate(op, operandsAtRank(rewriter, op, portableRank), changes));
}

// slice(x),  pad(x)  ->  reshape(the same op on x reshaped to rank 4)
// Holds when the bounds are constant, and name the axes one by one.
LogicalResult raiseRankOfBounds(Operation *op, Rewriter &rewriter) {
  bool isPad = isa<PadOp, PadV2Op, MirrorPadOp>(op);
  if ((!isPad && !isa<SliceOp, StridedSliceOp>(op)) || !hasPlainTensors(op) ||
      loadedRank(op->getOperand(0)) >= portableRank)
    return rewriter.decline("no slice or pad of a fixed shape of a low rank");
  Values operands(op->getOperands());
  MutableArrayRef<Value> bounds =
      MutableArrayRef(operands).slice(1, isPad ? 1 : operands.size() - 1);
  int64_t perAxis = isPad ? 2 : 1;
  auto namesEachAxis = [&](Value bound) {
    return constantOf(bound) && constantOf(bound)->size() == perAxis * loadedRank(operands[0]);
  };
  auto isSet = [&](const OptionInfo &option) { return intOption(op, option.name) != 0; };
  if (!llvm::all_of(bounds, namesEachAxis) || (!isPad && llvm::any_of(infoOf(op)->options, isSet)))
    return rewriter.decline("its bounds are computed or masked");
  // A new axis is not padded, and is sliced from 0 with a size, an end and a stride of 1.
  for (auto [index, bound] : llvm::enumerate(bounds)) {
    Ints numbers =
        withRank(constantOf(bound)->toInts(), perAxis * portableRank, index == 0 ? 0 : 1);
    bound = isPad ? rewriter.reshape(rewriter.ints(numbers), {portableRank, 2})
                  : rewriter.ints(numbers);
  }
  operands[0] = rewriter.reshape(operands[0], withRank(loadedSizes(operands[0]), portableRank));
  return replaceReshaped(op, rewriter, rewriter.recreate(op, operands));
}

/// `tensor` with the axes before `begin` merged, and those from `end` on, and those between.
Value inThreeAxes(Builder &b, Value tensor, int64_t begin, int64_t end) {
  Ints all = loadedSizes(tensor);
  ArrayRef<int64_t> sizes = all;
  return b.reshape(tensor,
                   {product(sizes.take_front(begin)), product(sizes.slice(begin, end - begin)),
                    product(sizes.drop_front(end))});
}

/// The axes that a reduction runs over, if they are constant and adjacent.
std::optional<std::pair<int64_t, int64_t>> reducedRun(Operation *op) {
  Ints axes = constantInts(op->getOperand(1)).value_or(Ints());
  for (int64_t &axis : axes)
    axis = normalizeAxis(axis, highestRank(op));
  llvm::sort(axes);
  if (axes.empty() || axes != sequence(axes.front(), axes.back() + 1))
    return std::nullopt;
  return std::pair(axes.front(), axes.back() + 1);
}

// op(x)  ->  reshape(op(reshape(x) to [outer, axis, inner]))
// Holds for an op that treats all other axes alike.
LogicalResult mergeIdleAxes(Operation *op, Rewriter &rewriter) {
  if (!infoOf(op) || !hasPlainTensors(op) || highestRank(op) <= portableRank)
    return rewriter.decline("no op on fixed shapes of a high rank");
  int64_t rank = highestRank(op);
  Values operands(op->getOperands());
  SmallVector<Option, 1> changes;
  if (worksOnRows(op) || isElementwise(op)) {
    auto isNumber = [](Value operand) { return loadedRank(operand) == 0; };
    if (!llvm::all_of(operands, [&](Value v) {
          return isNumber(v) || shapeOf(v) == shapeOf(op->getResult(0));
        }))
      return rewriter.decline("it broadcasts");
    for (Value &operand : operands)
      operand = isNumber(operand) ? operand : inThreeAxes(rewriter, operand, 0, rank - 1);
  } else if (auto join = dyn_cast<ConcatenationOp>(op)) {
    int64_t axis = normalizeAxis(join.getAxis(), rank);
    for (Value &operand : operands)
      operand = inThreeAxes(rewriter, operand, axis, axis + 1);
    changes.emplace_back("axis", 1);
  } else if (auto run = infoOf(op)->role == Role::Reduction ? reducedRun(op) : std::nullopt) {
    operands = {inThreeAxes(rewriter, operands[0], run->first, run->second), rewriter.ints(1)};
    changes.emplace_back("keep_dims", true);
  } else {
    return rewriter.decline("its axes cannot be merged");
  }
  return replaceReshaped(op, rewriter, rewriter.recreate(op, operands, changes));
}

const Rewrite alignedRanks(group::forms, "align-ranks", alignRanks, 4);
const Rewrite raisedRanks(group::forms, "raise-rank", raiseRank, 3);
const Rewrite raisedBounds(group::forms, "raise-rank", raiseRankOfBounds, 3);
const Rewrite mergedAxes(group::forms, "merge-idle-axes", mergeIdleAxes, 3);

} // namespace
} // namespace graphkiln::runtime
