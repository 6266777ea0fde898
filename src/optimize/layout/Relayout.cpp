#include "optimize/layout/Relayout.h"

#include "optimize/Permutation.h"

namespace graphkiln::optimizer {
namespace {

/// Whether the op treats each row along the last axis alike, and leaves it where it is.
bool worksOnRows(Operation *op) {
  auto dense = dyn_cast<FullyConnectedOp>(op);
  return dense ? dense.getKeepNumDims() : isa<SoftmaxOp, LogSoftmaxOp, L2NormalizationOp>(op);
}

/// The operand that lists the axes an op works along, if it has one.
std::optional<unsigned> axesOperand(Operation *op) {
  if (isa<SplitOp>(op))
    return 0;
  if (isa<SplitVOp>(op))
    return 2;
  if (infoOf(op)->role == Role::Reduction || isa<ArgMaxOp, ArgMinOp, CumsumOp, ReverseV2Op>(op))
    return 1;
  return std::nullopt;
}

bool hasAxisOption(Operation *op) { return isa<ConcatenationOp, GatherOp, UnpackOp>(op); }

/// The operands with an entry for each axis.
SmallVector<unsigned> perAxisOperands(Operation *op) {
  if (isa<PadOp, PadV2Op, MirrorPadOp, TileOp>(op))
    return {1};
  if (isa<SliceOp>(op))
    return {1, 2};
  if (isa<StridedSliceOp>(op))
    return {1, 2, 3};
  return {};
}

/// The axes that the op's operand, option or mask names; nothing if they are not constant.
std::optional<Ints> namedAxes(Operation *op, int64_t rank) {
  std::optional<Ints> axes = Ints();
  if (std::optional<unsigned> operand = axesOperand(op))
    axes = constantInts(op->getOperand(*operand));
  else if (hasAxisOption(op))
    axes = Ints{intOption(op, "axis")};
  else if (auto slice = dyn_cast<StridedSliceOp>(op))
    llvm::copy_if(sequence(0, rank), std::back_inserter(*axes),
                  [&](int64_t axis) { return (slice.getShrinkAxisMask() >> axis & 1) != 0; });
  if (axes)
    for (int64_t &axis : *axes)
      axis = normalizeAxis(axis, rank);
  return axes;
}

/// Whether the op has the form that `rebuildInLayout` knows, for data of this rank.
bool isSupportedForm(Operation *op, int64_t rank) {
  for (unsigned operand : perAxisOperands(op)) {
    Shape shape = shapeOf(op->getOperand(operand));
    if (shape.rank() == 0 || shape[0] != rank)
      return false;
  }
  if (auto slice = dyn_cast<StridedSliceOp>(op))
    return slice.getEllipsisMask() == 0 && slice.getNewAxisMask() == 0;
  if (auto gather = dyn_cast<GatherOp>(op))
    return gather.getBatchDims() == 0 && rankOf(gather.getIndices()) <= 1;
  // Its kernel takes several axes only while they are adjacent.
  if (auto reverse = dyn_cast<ReverseV2Op>(op))
    return shapeOf(reverse.getAxes()).elementCount() == 1;
  return isElementwise(op) || axesOperand(op) || hasAxisOption(op) || !perAxisOperands(op).empty();
}

bool mayChangeLayout(Operation *op) {
  // Users that all change their layout end up sharing one copy again.
  constexpr int64_t largestCopiedElements = 4096;
  auto isCheap = [](mlir::OpOperand *use) {
    Value value = use->get();
    return isTransposable(value) &&
           (!isWeights(value) || isFreeToChange(value) ||
            shapeOf(value).elementCount().sizeOrDynamic() <= largestCopiedElements);
  };
  auto isRanked = [](Value value) { return isAbsent(value) || shapeOf(value).hasRank(); };
  return infoOf(op) && op->getNumOperands() > 0 && op->getNumResults() > 0 &&
         llvm::all_of(op->getOperands(), isRanked) &&
         llvm::all_of(op->getResults(), isTransposable) && llvm::all_of(dataUses(op), isCheap);
}

std::optional<Relayout> forReshape(Operation *op, std::optional<Ints> input,
                                   std::optional<Ints> output) {
  if (!input || !output || !hasPermutableShape(op))
    return std::nullopt;
  return Relayout{*input, *output};
}

int64_t newAxisOf(PackOp op) { return normalizeAxis(op.getAxis(), rankOf(op.getOutput())); }

/// The new axis stays first or last, or else behind the axis that it follows.
Relayout forPack(PackOp op, ArrayRef<int64_t> input) {
  int64_t added = newAxisOf(op);
  Ints output = llvm::map_to_vector<6>(input, [&](int64_t axis) { return axis + (axis >= added); });
  bool isAtEnd = added == 0 || added == std::ssize(input);
  output.insert(isAtEnd ? output.begin() + added : llvm::find(output, added - 1) + 1, added);
  return {Ints(input), output};
}

int64_t permutedMask(int64_t mask, ArrayRef<int64_t> permutation) {
  int64_t result = 0;
  for (auto [position, axis] : llvm::enumerate(permutation))
    result |= (mask >> axis & 1) << position;
  return result;
}

Values rebuildInLayout(Builder &b, Operation *op, Values operands, const Relayout &relayout) {
  if (isReshape(op))
    return {permutedReshape(b, op, operands.front(), relayout.output)};
  if (auto pack = dyn_cast<PackOp>(op))
    return {b.pack(operands, inverse(relayout.output)[newAxisOf(pack)])};
  Ints axes = permuted(inverse(relayout.input), *namedAxes(op, std::ssize(relayout.input)));
  SmallVector<Option> options;
  if (hasAxisOption(op))
    options.emplace_back("axis", axes.front());
  if (std::optional<unsigned> index = axesOperand(op)) {
    llvm::sort(axes);
    operands[*index] = rankOf(operands[*index]) == 0 ? b.intScalar(axes.front()) : b.ints(axes);
  }
  for (unsigned index : perAxisOperands(op))
    operands[index] = b.gather(operands[index], b.ints(relayout.input));
  if (isa<StridedSliceOp>(op))
    for (StringRef mask : {"begin_mask", "end_mask", "shrink_axis_mask"})
      options.emplace_back(mask, permutedMask(intOption(op, mask), relayout.input));
  return b.recreate(op, operands, options);
}

} // namespace

SmallVector<mlir::OpOperand *> dataUses(Operation *op) {
  if (!isElementwise(op) && !isa<ConcatenationOp, PackOp>(op))
    return {&op->getOpOperand(infoOf(op)->typedOperand)};
  SmallVector<mlir::OpOperand *> uses;
  for (mlir::OpOperand &use : op->getOpOperands())
    if (isa<ConcatenationOp, PackOp>(op) || shapeOf(use.get()).elementCount() != 1)
      uses.push_back(&use);
  return uses;
}

std::optional<Relayout> relayoutForInput(Operation *op, ArrayRef<int64_t> input) {
  int64_t rank = std::ssize(input);
  if (!mayChangeLayout(op))
    return std::nullopt;
  Value result = op->getResult(0);
  if (!hasRank(isElementwise(op) ? result : dataOperand(op), rank))
    return std::nullopt;
  if (isReshape(op))
    return forReshape(op, Ints(input),
                      acrossReshape(shapeOf(op->getOperand(0)), shapeOf(result), input));
  if (auto pack = dyn_cast<PackOp>(op))
    return forPack(pack, input);
  if (worksOnRows(op) && input.back() == rank - 1)
    return Relayout{Ints(input), Ints(input)};
  std::optional<Ints> axes = isSupportedForm(op, rank) ? namedAxes(op, rank) : std::nullopt;
  if (!axes)
    return std::nullopt;
  return Relayout{Ints(input), hasRank(result, rank) ? Ints(input) : withoutAxes(input, *axes)};
}

std::optional<Relayout> relayoutForOutput(Operation *op, ArrayRef<int64_t> output) {
  if (!isReshape(op) && !isa<PackOp>(op))
    return relayoutForInput(op, output);
  if (!mayChangeLayout(op))
    return std::nullopt;
  if (auto pack = dyn_cast<PackOp>(op))
    return Relayout{withoutAxes(output, newAxisOf(pack)), Ints(output)};
  return forReshape(op,
                    acrossReshape(shapeOf(op->getResult(0)), shapeOf(op->getOperand(0)), output),
                    Ints(output));
}

bool hasPermutableShape(Operation *reshape) {
  Shape result = shapeOf(reshape->getResult(0));
  return reshapeSizes(result) ||
         (isa<ReshapeOp>(reshape) && result.hasRank() && result.elementCount() != 0 &&
          shapeOf(reshape->getOperand(1)) == Shape{result.rank()});
}

Value permutedReshape(Builder &b, Operation *reshape, Value input, ArrayRef<int64_t> permutation) {
  if (std::optional<Ints> sizes = reshapeSizes(shapeOf(reshape->getResult(0))))
    return b.reshape(input, permuted(*sizes, permutation));
  return b.reshapeTo(input, b.gather(reshape->getOperand(1), b.ints(permutation)));
}

void applyRelayout(Operation *op, const Relayout &relayout) {
  mlir::OpBuilder inserter(op);
  Builder b(inserter, op->getLoc());
  Values operands(op->getOperands());
  for (mlir::OpOperand *use : dataUses(op)) {
    Value data = use->get();
    while (rankOf(data) < std::ssize(relayout.input))
      data = b.expandDims(data, 0);
    operands[use->getOperandNumber()] = b.transpose(data, relayout.input);
  }
  Values results = rebuildInLayout(b, op, operands, relayout);
  for (Value &result : results)
    result = b.transpose(result, inverse(relayout.output));
  op->replaceAllUsesWith(results);
  op->erase();
}

} // namespace graphkiln::optimizer
