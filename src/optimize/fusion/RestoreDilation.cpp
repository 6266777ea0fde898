#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

bool isUndilatedAndValid(Operation *conv) {
  return static_cast<Padding>(intOption(conv, "padding")) == Padding::Valid &&
         llvm::all_of(std::array{"stride_h", "stride_w", "dilation_h", "dilation_w"},
                      [&](StringRef name) { return intOption(conv, name) == 1; });
}

/// The axis, 1 or 2, by which `image` is more than `sequence`, if the two hold the same elements.
std::optional<int64_t> addedUnitAxis(Value sequence, Value image) {
  if (!hasRank(sequence, 3) || !hasRank(image, 4))
    return std::nullopt;
  for (int64_t axis : {1, 2}) {
    Dims dims = shapeOf(sequence).dims();
    dims.insert(dims.begin() + axis, 1);
    if (Shape(dims) == shapeOf(image))
      return axis;
  }
  return std::nullopt;
}

/// A convolution between the two ops, with the reshapes that a 1-D one has around it.
struct Sandwich {
  SpaceToBatchNdOp toBatch;
  Operation *conv;
  std::optional<int64_t> unitAxis;
};

std::optional<Sandwich> matchSandwich(BatchToSpaceNdOp toSpace) {
  Operation *after = soleProducer(toSpace.getInput());
  bool isOneDimensional = isReshape(after);
  Operation *conv = isOneDimensional ? soleProducer(after->getOperand(0)) : after;
  if (!matchWeighted(conv) || !isa<Conv2DOp, DepthwiseConv2DOp>(conv))
    return std::nullopt;
  Value input = conv->getOperand(0);
  std::optional<int64_t> unitAxis;
  if (isOneDimensional) {
    if (!isReshape(input.getDefiningOp()))
      return std::nullopt;
    input = input.getDefiningOp()->getOperand(0);
    unitAxis = addedUnitAxis(input, conv->getOperand(0));
    if (!unitAxis || shapeOf(conv->getResult(0))[*unitAxis] != 1)
      return std::nullopt;
    Dims result = shapeOf(conv->getResult(0)).dims();
    result.erase(result.begin() + *unitAxis);
    if (Shape(result) != shapeOf(toSpace.getInput()))
      return std::nullopt;
  }
  auto toBatch = input.getDefiningOp<SpaceToBatchNdOp>();
  return toBatch ? std::optional(Sandwich{toBatch, conv, unitAxis}) : std::nullopt;
}

// batch_to_space(conv(space_to_batch(x, block, paddings)), block, crops)
//   ->  conv(pad(x, paddings - crops)) [dilation = block]
// Holds in float32 for a VALID convolution without strides, when all amounts are constant and no
// crop exceeds its padding. The padding often becomes SAME afterwards.
LogicalResult restoreDilation(BatchToSpaceNdOp toSpace, Rewriter &rewriter) {
  std::optional<Sandwich> sandwich = matchSandwich(toSpace);
  if (!sandwich || !isUndilatedAndValid(sandwich->conv))
    return rewriter.decline("no plain convolution after a space-to-batch");
  auto [toBatch, conv, unitAxis] = *sandwich;
  std::optional<Ints> block = constantInts(toBatch.getBlockShape());
  std::optional<Ints> paddings = constantInts(toBatch.getPaddings());
  std::optional<Ints> crops = constantInts(toSpace.getCrops());
  if (!block || !paddings || !crops || block != constantInts(toSpace.getBlockShape()) ||
      block->size() != (unitAxis ? 1 : 2))
    return rewriter.decline("the blocks differ, or an amount is not constant");
  SmallVector<Operand> amounts{0, 0, 0, 0};
  for (auto [padding, crop] : llvm::zip(*paddings, *crops)) {
    if (crop > padding)
      return rewriter.decline("more is cropped than was padded");
    amounts.insert(amounts.end() - 2, padding - crop);
  }

  rewriter.absorb({toBatch, conv});
  Value input = toBatch.getInput();
  if (unitAxis) {
    input = rewriter.expandDims(input, *unitAxis);
    amounts.insert(amounts.begin() + 2 * *unitAxis, {0, 0});
    block->insert(block->begin() + *unitAxis - 1, 1);
  }
  Value result = rewriter
                     .recreate(conv, operandsWith(conv, 0, rewriter.pad(input, amounts)),
                               {{"dilation_h", (*block)[0]}, {"dilation_w", (*block)[1]}})
                     .front();
  return rewriter.replaceWith(unitAxis ? rewriter.squeeze(result, *unitAxis) : result);
}

const Rewrite restoreDilationRule(group::fuse, "restore-dilation", restoreDilation);

} // namespace
} // namespace graphkiln::optimizer
