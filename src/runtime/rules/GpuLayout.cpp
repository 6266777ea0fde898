// The GPU delegate sees every tensor as [batch, height, width, channels], and checks less than it
// assumes. These are the ops that pass its check and break its assumptions.

#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

using ImageSizes = std::array<int64_t, 4>;

bool isGpuConstant(Value value) { return isStored(value) || isWidenedHalf(value); }

/// The first axis is always the batch, and the others fill up from the channels.
ImageSizes asImage(ArrayRef<int64_t> sizes) {
  ImageSizes image{sizes.empty() ? 1 : sizes.front(), 1, 1, 1};
  if (!sizes.empty())
    std::ranges::copy_backward(sizes.drop_front(), image.end());
  return image;
}

/// A constant operand of arithmetic is a number, a vector of channels, or one image.
bool gpuPlacesConstant(ArrayRef<int64_t> sizes, int64_t resultRank) {
  int64_t rank = std::ssize(sizes);
  if (product(sizes) == 1)
    return true;
  if (product(sizes) == sizes.back())
    return resultRank >= 2;
  return rank < resultRank || (rank >= 3 && sizes.front() == 1);
}

StringRef whyGpuMisreadsArithmetic(Operation *op) {
  Value lhs = op->getOperand(0);
  Value rhs = op->getOperand(1);
  Ints result = loadedSizes(op->getResult(0));
  if (isQuantized(lhs) && isComputed(lhs) && isComputed(rhs) && loadedRank(lhs) != loadedRank(rhs))
    return "its quantised operands differ in rank";
  if (isa<AddOp>(op) && isGpuConstant(lhs) != isGpuConstant(rhs) &&
      asImage(loadedSizes(isGpuConstant(lhs) ? rhs : lhs)).back() != asImage(result).back())
    return "its constant adds channels";
  for (Value operand : {lhs, rhs}) {
    Ints sizes = loadedSizes(operand);
    Ints aligned(result.size() - std::min(result.size(), sizes.size()), 1);
    llvm::append_range(aligned, sizes);
    if (isGpuConstant(operand) ? !gpuPlacesConstant(sizes, std::ssize(result))
                               : asImage(sizes) != asImage(aligned))
      return "it broadcasts along other axes than the GPU delegate would";
  }
  if (!isa<AddOp>(op) || loadedSizes(lhs) == result)
    return "";
  // The delegate puts the larger operand first itself, if the two agree in their channels.
  bool isTurned = loadedSizes(rhs) == result &&
                  (isGpuConstant(lhs) || (!isGpuConstant(rhs) && asImage(loadedSizes(lhs)).back() ==
                                                                     asImage(result).back()));
  return isTurned ? "" : "its first operand is broadcast";
}

StringRef whyGpuMisreadsProduct(BatchMatMulOp op) {
  Ints lhs = loadedSizes(op.getLhs());
  Ints rhs = loadedSizes(op.getRhs());
  if (op.getAdjX() || op.getAdjY())
    return "it transposes an operand";
  if (isGpuConstant(op.getLhs()) || isGpuConstant(op.getRhs()))
    return isGpuConstant(op.getRhs()) && rhs.size() == 2 ? ""
                                                         : "its constant is no matrix of weights";
  if (lhs.size() < 3 || lhs.size() != rhs.size() ||
      ArrayRef<int64_t>(lhs).drop_back(2) != ArrayRef<int64_t>(rhs).drop_back(2))
    return "its operands do not have the same batch axes";
  return "";
}

StringRef whyGpuMisreadsFilter(Operation *op) {
  Value weights = op->getOperand(1);
  ImageSizes filter = asImage(loadedSizes(weights));
  bool isPointwise = filter[1] * filter[2] == 1;
  bool keepsChannels = filter[3] == asImage(loadedSizes(op->getOperand(0)))[3];
  if (isa<DepthwiseConv2DOp>(op))
    return keepsChannels || (isGpuConstant(weights) && !isPointwise)
               ? ""
               : "it multiplies its channels by computed or 1x1 weights";
  if (!keepsChannels && (!isGpuConstant(weights) || isQuantized(weights)))
    return "it has groups, and computed or quantised weights";
  if (isPointwise && isQuantized(weights) &&
      intOption(op, "stride_h") * intOption(op, "stride_w") != 1)
    return "it has a stride, and quantised 1x1 weights";
  return "";
}

/// The GPU finds the padding as if the convolution ran forward over the same input.
bool gpuCropsAlike(TransposeConvOp op) {
  ImageSizes input = asImage(loadedSizes(op.getInput()));
  ImageSizes filter = asImage(loadedSizes(op.getFilter()));
  ImageSizes result = asImage(loadedSizes(op.getOutput()));
  return op.getPadding() == Padding::Valid || llvm::all_of(std::array{1, 2}, [&](int axis) {
           int64_t stride = axis == 1 ? op.getStrideH() : op.getStrideW();
           int64_t wanted = (input[axis] - 1) * stride + filter[axis] - result[axis];
           int64_t found = filter[axis] - 1 - (input[axis] - 1) % stride;
           return std::max<int64_t>(wanted, 0) / 2 == std::max<int64_t>(found, 0) / 2;
         });
}

StringRef whyGpuMisreadsLayer(Operation *op) {
  Value bias = op->getOperands().back();
  if (!isAbsent(bias) && !isGpuConstant(bias))
    return "its bias is computed";
  if (isa<Conv2DOp, DepthwiseConv2DOp>(op))
    return whyGpuMisreadsFilter(op);
  if (auto transposed = dyn_cast<TransposeConvOp>(op))
    return gpuCropsAlike(transposed) ? "" : "its result would be cropped elsewhere";
  auto dense = dyn_cast<FullyConnectedOp>(op);
  if (!dense)
    return "";
  if (!isGpuConstant(dense.getFilter()))
    return "its weights are computed";
  ImageSizes input = asImage(loadedSizes(dense.getInput()));
  ImageSizes result = asImage(loadedSizes(dense.getOutput()));
  result.back() = asImage(loadedSizes(dense.getFilter())).back();
  return input == result ? "" : "it reshapes its input";
}

StringRef whyGpuMisreadsReduction(Operation *op) {
  Ints kept = loadedSizes(op->getOperand(0));
  for (int64_t axis : constantInts(op->getOperand(1)).value_or(Ints()))
    kept[normalizeAxis(axis, std::ssize(kept))] = 1;
  return isa<MeanOp>(op) && asImage(kept) != asImage(loadedSizes(op->getResult(0)))
             ? "it drops axes from among those that stay"
             : "";
}

StringRef whyGpuMisreadsChoice(Operation *op) {
  if (loadedSizes(op->getOperand(0)) != loadedSizes(op->getResult(0)))
    return "its condition broadcasts";
  auto isMisplaced = [](Value operand) {
    return isGpuConstant(operand) && loadedRank(operand) != 4 && product(loadedSizes(operand)) != 1;
  };
  return llvm::any_of(op->getOperands(), isMisplaced) ? "a constant has fewer than 4 axes" : "";
}

bool hasPlainBounds(StridedSliceOp op) {
  Ints sizes = loadedSizes(op.getInput());
  auto holds = [&](Value bounds, function_ref<bool(int64_t, int64_t)> isPlain) {
    return llvm::equal(constantInts(bounds).value_or(Ints()), sizes, isPlain);
  };
  auto isInside = [](int64_t bound, int64_t size) { return bound >= -size && bound <= size; };
  return holds(op.getBegin(), isInside) && holds(op.getEnd(), isInside) &&
         holds(op.getStrides(), [](int64_t stride, int64_t) { return stride > 0; });
}

StringRef whyGpuMisreadsMovement(Operation *op) {
  int64_t rank = loadedRank(op->getResult(0));
  if (isa<ConcatenationOp, PackOp>(op)) {
    if (isa<ConcatenationOp>(op) && op->getNumOperands() == 1)
      return "it joins only one tensor";
    auto isReadable = [](Value part) { return !isGpuConstant(part) || loadedRank(part) == 4; };
    return llvm::all_of(op->getOperands(), isReadable) ? "" : "a constant has fewer than 4 axes";
  }
  if (isGpuConstant(op->getOperand(infoOf(op)->typedOperand)))
    return "it reads from a constant";
  if (isa<StridedSliceOp, PadOp, PadV2Op, MirrorPadOp>(op) && rank != 4)
    return "it has 3 axes, of which the first is not taken for the batch";
  if (isa<PadOp, PadV2Op, MirrorPadOp>(op) &&
      loadedSizes(op->getOperand(0))[0] != loadedSizes(op->getResult(0))[0])
    return "it pads the batch";
  if (isa<SliceOp, PadOp, PadV2Op, MirrorPadOp>(op) && dtypeOf(op->getOperand(1)) != DType::Int32)
    return "its bounds are not int32";
  if (isa<PadV2Op>(op) && isQuantized(op->getResult(0)))
    return "it pads with a quantised number";
  if (auto slice = dyn_cast<StridedSliceOp>(op); slice && !hasPlainBounds(slice))
    return "it runs backward or beyond the tensor";
  return "";
}

} // namespace

std::string whyGpuMisreads(Operation *op) {
  if (op->getNumResults() > 0 && isWidenedHalf(op->getResult(0)))
    return "";
  for (Value tensor : tensorsOf(op))
    if (!isGpuConstant(tensor) && loadedRank(tensor) == 0)
      return "a scalar is computed";
  if (llvm::any_of(tensorsOf(op), [](Value tensor) { return product(loadedSizes(tensor)) == 0; }))
    return "a tensor is empty";
  if (isa<DequantizeOp>(op) && isStored(op->getOperand(0)))
    return "it decodes a constant";
  if (auto leaky = dyn_cast<LeakyReluOp>(op);
      leaky && (leaky.getAlpha() < 0 || leaky.getAlpha() > 1))
    return "its slope is not between 0 and 1";
  if (std::string reason = whyGpuMisreadsInPlace(op); !reason.empty())
    return reason;
  llvm::SmallDenseSet<Value> seen;
  auto isRepeated = [&](Value v) { return isComputed(v) && !seen.insert(v).second; };
  if (!isa<AddOp, MulOp, ConcatenationOp>(op) && llvm::any_of(op->getOperands(), isRepeated))
    return "its operands are the same tensor";
  if (auto prelu = dyn_cast<PreluOp>(op)) {
    Ints slopes = loadedSizes(prelu.getRhs());
    Ints input = loadedSizes(prelu.getLhs());
    bool isPerChannel = !slopes.empty() && product(slopes) == slopes.back() &&
                        slopes.back() == asImage(input).back();
    bool isPerElement = input.size() == 4 && slopes.size() >= 3 && input.front() == 1 &&
                        product(slopes) == product(input);
    return isGpuConstant(prelu.getRhs()) && (isPerChannel || isPerElement)
               ? ""
               : "it has no constant slope for each channel";
  }
  if (isa<SelectOp, SelectV2Op>(op))
    return whyGpuMisreadsChoice(op).str();
  if (auto matmul = dyn_cast<BatchMatMulOp>(op))
    return whyGpuMisreadsProduct(matmul).str();
  if (infoOf(op)->quantRule == QuantRule::Weighted)
    return whyGpuMisreadsLayer(op).str();
  if (isa<SoftmaxOp, TransposeOp>(op) && loadedRank(op->getResult(0)) == 1)
    return "its one axis is taken for the batch";
  if (isa<CumsumOp>(op) && (loadedRank(op->getResult(0)) != 4 || intOption(op, "exclusive") != 0 ||
                            intOption(op, "reverse") != 0 || splatOf(op->getOperand(1)) < 0))
    return "it is not a plain sum along an axis of an image";
  switch (infoOf(op)->role) {
  case Role::Binary: return whyGpuMisreadsArithmetic(op).str();
  case Role::Reduction: return whyGpuMisreadsReduction(op).str();
  case Role::Movement: return whyGpuMisreadsMovement(op).str();
  default: return "";
  }
}

} // namespace graphkiln::runtime
