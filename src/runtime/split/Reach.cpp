#include "runtime/split/Reach.h"

#include "lite/QuantizedTypes.h"
#include "runtime/OpOrder.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

constexpr int64_t imageChannels = 3;

Reach alignedReach(Operation *op, std::initializer_list<int64_t> axes) {
  Reach reach{axes};
  reach.axes.resize(op->getNumOperands(), Reach::whole);
  return reach;
}

/// The axis of `operand` that broadcasts to `axis` of the result.
int64_t broadcastAxis(Operation *op, Value operand, int64_t axis) {
  axis -= loadedRank(op->getResult(0)) - loadedRank(operand);
  return axis >= 0 && loadedSizes(operand)[axis] > 1 ? axis : Reach::whole;
}

/// The axis of `from` that a reshape turns into `axis` of `to`.
std::optional<int64_t> reshapedAxis(ArrayRef<int64_t> from, ArrayRef<int64_t> to, int64_t axis) {
  for (auto [own, size] : llvm::enumerate(from))
    if (size == to[axis] && product(from.take_front(own)) == product(to.take_front(axis)))
      return own;
  return std::nullopt;
}

/// Of a convolution or a pool, along the height or the width.
Reach windowReach(Operation *op, int64_t axis) {
  bool isHeight = axis == 1;
  Reach reach = alignedReach(op, {axis});
  reach.size = loadedSizes(op->getOperand(0))[axis];
  reach.stride = intOption(op, isHeight ? "stride_h" : "stride_w");
  reach.readsZeros = isLayer(op);
  reach.extent = isLayer(op) ? 1 + (loadedSizes(op->getOperand(1))[axis] - 1) *
                                       intOption(op, isHeight ? "dilation_h" : "dilation_w")
                             : intOption(op, isHeight ? "filter_height" : "filter_width");
  bool isSame = intOption(op, "padding") == static_cast<int64_t>(Padding::Same);
  reach.kind = isSame ? Reach::Kind::SameWindow : Reach::Kind::ValidWindow;
  int64_t end = (loadedSizes(op->getResult(0))[axis] - 1) * reach.stride + reach.extent;
  reach.before = isSame ? std::max<int64_t>(end - reach.size, 0) / 2 : 0;
  return reach;
}

std::optional<Reach> upscalingReach(Operation *op, unsigned input, int64_t axis) {
  int64_t from = loadedSizes(op->getOperand(input))[axis];
  int64_t to = loadedSizes(op->getResult(0))[axis];
  Reach reach = alignedReach(op, {});
  reach.axes[input] = axis;
  reach.kind = Reach::Kind::Upscaling;
  reach.stride = to / from;
  reach.extent = isa<ResizeBilinearOp>(op) ? 1 : 0;
  bool isExact = to % from == 0;
  if (isa<TransposeConvOp>(op)) {
    int64_t taps = loadedSizes(op->getOperand(1))[axis];
    isExact &= reach.stride == intOption(op, axis == 1 ? "stride_h" : "stride_w") &&
               (taps <= reach.stride || cast<TransposeConvOp>(op).getPadding() == Padding::Same);
    reach.extent = isExact ? (taps - 1) / reach.stride : 0;
  } else if (!isa<DepthToSpaceOp>(op)) {
    // At other factors the kernels round a position by how far it is from the start.
    isExact &= llvm::isPowerOf2_64(reach.stride) && reach.stride <= 64 &&
               intOption(op, "align_corners") == 0;
  }
  return isExact ? std::optional(reach) : std::nullopt;
}

std::optional<Reach> imageReach(Operation *op, int64_t axis) {
  bool isTransposed = isa<TransposeConvOp>(op);
  if (axis == 0)
    return isTransposed ? alignedReach(op, {Reach::whole, Reach::whole, 0}) : alignedReach(op, {0});
  if (axis != imageChannels)
    return isa<ResizeBilinearOp, ResizeNearestNeighborOp, DepthToSpaceOp, TransposeConvOp>(op)
               ? upscalingReach(op, isTransposed ? 2 : 0, axis)
               : windowReach(op, axis);
  if (isTransposed)
    return alignedReach(op, {Reach::whole, 0, Reach::whole, 0});
  if (!isLayer(op))
    return isa<DepthToSpaceOp>(op) ? std::nullopt : std::optional(alignedReach(op, {axis}));
  // Neither groups nor a depth multiplier.
  if (loadedSizes(op->getOperand(0)).back() != loadedSizes(op->getOperand(1)).back())
    return std::nullopt;
  return isa<Conv2DOp>(op) ? alignedReach(op, {Reach::whole, 0, 0})
                           : alignedReach(op, {axis, axis, 0});
}

std::optional<Reach> productReach(Operation *op, int64_t axis) {
  Ints from = loadedSizes(op->getOperand(0));
  Ints to = loadedSizes(op->getResult(0));
  int64_t fromEnd = std::ssize(to) - axis;
  if (isa<FullyConnectedOp>(op)) {
    if (fromEnd == 1)
      return alignedReach(op, {Reach::whole, 0, 0});
    std::optional<int64_t> own = reshapedAxis(from, to, axis);
    if (!own || from.back() != loadedSizes(op->getOperand(1)).back() || own == from.size() - 1)
      return std::nullopt;
    return alignedReach(op, {*own});
  }
  auto product = cast<BatchMatMulOp>(op);
  if (fromEnd == 1)
    return alignedReach(op,
                        {Reach::whole, loadedRank(product.getRhs()) - (product.getAdjY() ? 2 : 1)});
  if (fromEnd == 2)
    return alignedReach(op, {std::ssize(from) - (product.getAdjX() ? 1 : 2)});
  return alignedReach(
      op, {broadcastAxis(op, product.getLhs(), axis), broadcastAxis(op, product.getRhs(), axis)});
}

std::optional<Reach> reductionReach(Operation *op, int64_t axis) {
  std::optional<Ints> reduced = constantInts(op->getOperand(1));
  if (!reduced)
    return std::nullopt;
  int64_t rank = loadedRank(op->getOperand(0));
  Ints kept = sequence(0, rank);
  if (loadedRank(op->getResult(0)) < rank)
    for (int64_t gone : *reduced)
      llvm::erase(kept, normalizeAxis(gone, rank));
  return alignedReach(op, {kept[axis]});
}

std::optional<Reach> movementReach(Operation *op, int64_t axis) {
  Ints from = loadedSizes(op->getOperand(0));
  Ints to = loadedSizes(op->getResult(0));
  if (isa<ReshapeOp, SqueezeOp, ExpandDimsOp>(op)) {
    std::optional<int64_t> own = reshapedAxis(from, to, axis);
    return own ? std::optional(alignedReach(op, {*own})) : std::nullopt;
  }
  if (isa<ConcatenationOp>(op) && from[axis] == to[axis])
    return Reach{SmallVector<int64_t, 4>(op->getNumOperands(), axis)};
  if (!isa<TransposeOp, PadOp, PadV2Op, MirrorPadOp, SliceOp>(op))
    return std::nullopt;
  std::optional<Ints> numbers = constantInts(op->getOperand(1));
  if (!numbers)
    return std::nullopt;
  if (isa<TransposeOp>(op))
    return alignedReach(op, {normalizeAxis((*numbers)[axis], std::ssize(from))});
  Reach reach = alignedReach(op, {axis});
  if (from[axis] == to[axis])
    return reach;
  if (!isa<PadOp, PadV2Op>(op))
    return std::nullopt;
  reach.kind = Reach::Kind::Padding;
  reach.before = (*numbers)[2 * axis];
  return reach;
}

std::optional<Reach> reachByKind(Operation *op, int64_t axis) {
  Role role = infoOf(op)->role;
  if (isa<Conv2DOp, DepthwiseConv2DOp, TransposeConvOp, AveragePool2DOp, MaxPool2DOp, L2Pool2DOp,
          ResizeBilinearOp, ResizeNearestNeighborOp, DepthToSpaceOp>(op))
    return imageReach(op, axis);
  if (isa<FullyConnectedOp, BatchMatMulOp>(op))
    return productReach(op, axis);
  if (isa<SoftmaxOp, LogSoftmaxOp, L2NormalizationOp>(op))
    return axis + 1 < loadedRank(op->getResult(0)) ? std::optional(alignedReach(op, {axis}))
                                                   : std::nullopt;
  if (role == Role::Reduction || isa<ArgMaxOp, ArgMinOp>(op))
    return reductionReach(op, axis);
  if (role == Role::Unary || role == Role::Binary ||
      isa<QuantizeOp, DequantizeOp, CastOp, PreluOp, AddNOp, SelectV2Op>(op))
    return Reach{llvm::map_to_vector<4>(
        op->getOperands(), [&](Value operand) { return broadcastAxis(op, operand, axis); })};
  return op->getNumOperands() > 0 ? movementReach(op, axis) : std::nullopt;
}

/// Whether Micro can slice and join it.
bool isCuttable(Value tensor) {
  using enum DType;
  return loadedRank(tensor) <= 5 && (!isQuantized(tensor) || gridOf(tensor)) &&
         llvm::is_contained({Float32, Int8, Int16, Int32, Bool}, dtypeOf(tensor));
}

Value paddingsOf(Builder &b, ArrayRef<int64_t> amounts) {
  return b.constant(Tensor::fromInts(DType::Int32, {std::ssize(amounts) / 2, 2}, amounts));
}

} // namespace

Value partOfConstant(Builder &b, Value constant, int64_t axis, Span span) {
  const Tensor &all = *constantOf(constant);
  Ints sizes(all.shape());
  int64_t length = std::exchange(sizes[axis], span.size());
  Tensor part = Tensor::allocate(all.dtype(), sizes);
  int64_t inner =
      product(all.shape().drop_front(axis + 1)) * static_cast<int64_t>(elementSize(all.dtype()));
  for (int64_t outer : llvm::seq(product(all.shape().take_front(axis))))
    std::memcpy(part.bytes().mutableData() + outer * span.size() * inner,
                all.bytes().data() + (outer * length + span.begin) * inner, span.size() * inner);
  Type element = elementTypeOf(constant);
  if (auto scales = dyn_cast<mlir::quant::UniformQuantizedPerAxisType>(element);
      scales && scales.getQuantizedDimension() == axis)
    element = quantizedType(b.context(),
                            {all.dtype(), scales.getStorageTypeMin(), scales.getStorageTypeMax()},
                            scales.getScales().slice(span.begin, span.size()),
                            scales.getZeroPoints().slice(span.begin, span.size()), axis);
  return b.constant(part, element);
}

std::optional<Reach> reachOf(Operation *op, int64_t axis) {
  if (!infoOf(op) || op->getNumResults() != 1 || touchesState(op) ||
      !isCuttable(op->getResult(0)) || loadedSizes(op->getResult(0))[axis] < 2)
    return std::nullopt;
  std::optional<Reach> reach = reachByKind(op, axis);
  if (!reach || (reach->readsZeros && !isComputed(op->getOperand(0))))
    return std::nullopt;
  for (auto [operand, own] : llvm::zip_equal(op->getOperands(), reach->axes)) {
    own = isAbsent(operand) ? Reach::whole : own;
    if (own == Reach::whole)
      continue;
    if (own >= loadedRank(operand) ||
        (isComputed(operand) ? !isCuttable(operand) : !constantOf(operand)))
      return std::nullopt;
    reach->size = loadedSizes(operand)[own];
  }
  return reach->size > 0 ? reach : std::nullopt;
}

Stint Reach::stintFor(Span wanted, bool keepsPadding) const {
  auto inside = [&](Span span) {
    int64_t begin = std::clamp<int64_t>(span.begin, 0, size - 1);
    return Span{begin, std::clamp(span.end, begin + 1, size)};
  };
  if (kind == Kind::Upscaling) {
    Span read = inside({wanted.begin / stride - extent, ceilDiv(wanted.end, stride) + extent});
    return {read, {read.begin * stride, read.end * stride}};
  }
  Span covered{wanted.begin * stride - before, (wanted.end - 1) * stride + extent - before};
  Span read = inside(covered);
  int64_t ahead = std::max<int64_t>(read.begin - covered.begin, 0);
  int64_t behind = std::max<int64_t>(covered.end - read.end, 0);
  if (kind == Kind::Padding)
    return {read, {read.begin + before - ahead, read.end + before + behind}, ahead, behind};
  if (kind != Kind::SameWindow)
    return {read, wanted};
  if (readsZeros && extent > stride && !keepsPadding)
    return {read, wanted, ahead, behind, true};
  // A part gets the padding of the whole if their sizes differ by a multiple of the stride.
  read = {read.begin / stride * stride, size - (size - read.end) / stride * stride};
  return {read, {read.begin / stride, ceilDiv(read.end, stride)}};
}

Value padForStint(Builder &b, Operation *op, int64_t axis, const Stint &stint, Value input) {
  Ints amounts(8, 0);
  int64_t across = axis == 1 ? 2 : 1;
  Reach reach = windowReach(op, across);
  int64_t end = (loadedSizes(op->getResult(0))[across] - 1) * reach.stride + reach.extent;
  amounts[2 * across] = reach.before;
  amounts[2 * across + 1] = std::max<int64_t>(end - reach.before - reach.size, 0);
  amounts[2 * axis] = stint.before;
  amounts[2 * axis + 1] = stint.after;
  return llvm::all_of(amounts, std::logical_not()) ? input
                                                   : b.op<PadOp>({input, paddingsOf(b, amounts)});
}

Value buildStint(Builder &b, Operation *op, int64_t axis, const Reach &reach, const Stint &stint,
                 Values operands) {
  for (auto [operand, own] : llvm::zip_equal(operands, reach.axes))
    if (own != Reach::whole && constantOf(operand))
      operand = partOfConstant(b, operand, own, stint.read);
  Ints sizes = loadedSizes(op->getResult(0));
  sizes[axis] = stint.made.size();
  if (isa<ReshapeOp, SqueezeOp, ExpandDimsOp>(op))
    return b.reshape(operands[0], sizes);
  if (isa<TransposeConvOp>(op)) {
    operands[0] = b.ints(sizes);
  } else if (isa<ResizeBilinearOp, ResizeNearestNeighborOp>(op)) {
    operands[1] = b.ints({sizes[1], sizes[2]});
  } else if (isa<SliceOp>(op)) {
    operands[1] = b.ints(*constantInts(operands[1]));
    operands[2] = b.ints(sizes);
  } else if (reach.kind == Reach::Kind::Padding) {
    Ints amounts = *constantInts(operands[1]);
    amounts[2 * axis] = stint.before;
    amounts[2 * axis + 1] = stint.after;
    operands[1] = paddingsOf(b, amounts);
  }
  SmallVector<Option, 1> changes;
  if (stint.needsPad)
    changes.emplace_back("padding", Padding::Valid);
  Type declared = tensorType(Shape::of(sizes), elementTypeOf(op->getResult(0)));
  return b.recreate(op, operands, changes, declared).front();
}

} // namespace graphkiln::runtime
