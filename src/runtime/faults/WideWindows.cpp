// Gives a kernel only the strides, dilations and padding that it handles.

#include "decompose/array/Axes.h"
#include "decompose/nn/Window.h"
#include "runtime/rewrites/Groups.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

constexpr int64_t widestField = std::numeric_limits<int16_t>::max();

bool isPooling(Operation *op) { return isa<AveragePool2DOp, MaxPool2DOp, L2Pool2DOp>(op); }
bool spreadsItsInput(Operation *op) { return isa<TransposeConvOp, Conv3DTransposeOp>(op); }
bool isThreeDimensional(Operation *op) { return isa<Conv3DOp, Conv3DTransposeOp>(op); }

/// `stride_h` or `dilation_d`, for a spatial axis; empty if the op has none.
StringRef windowOption(Operation *op, StringRef stem, size_t axis) {
  std::string name = text(stem, '_', StringRef(isThreeDimensional(op) ? "dhw" : "hw")[axis]);
  ArrayRef<OptionInfo> options = infoOf(op)->options;
  const auto *found = llvm::find_if(options, [&](const OptionInfo &o) { return o.name == name; });
  return found == options.end() ? "" : found->name;
}

/// Empty for an op without windows. The size of a filter that is not known counts as 1.
nn::WindowAxes windowsOf(Operation *op) {
  if (!isPooling(op) && !spreadsItsInput(op) && !isa<Conv2DOp, DepthwiseConv2DOp, Conv3DOp>(op))
    return {};
  nn::WindowAxes axes(isThreeDimensional(op) ? 3 : 2);
  for (auto [i, axis] : llvm::enumerate(axes)) {
    int64_t size = isPooling(op) ? intOption(op, i == 0 ? "filter_height" : "filter_width")
                                 : OpFacts(op).dim(1, std::ssize(axes) == 3 ? i : i + 1);
    axis.size = std::max<int64_t>(size, 1);
    axis.stride = std::max<int64_t>(intOption(op, windowOption(op, "stride", i)), 1);
    if (StringRef name = windowOption(op, "dilation", i); !name.empty())
      axis.dilation = intOption(op, name);
    if (static_cast<Padding>(intOption(op, "padding")) == Padding::Same)
      axis.padding = nn::Padding::Same;
  }
  return axes;
}

bool hasWidePadding(const nn::WindowAxis &axis) {
  return axis.padding == nn::Padding::Same && (axis.span() - 1) / 2 > widestField;
}

bool hasWideSteps(Operation *op, const nn::WindowAxis &axis) {
  return !isPooling(op) && !isThreeDimensional(op) &&
         std::max(axis.stride, axis.dilation) > widestField;
}

/// Whether the rewrites below can work out positions.
bool hasKnownWindows(Operation *op) {
  return !windowsOf(op).empty() && shapeOf(op->getOperand(infoOf(op)->typedOperand)).hasRank() &&
         (isPooling(op) || shapeOf(op->getOperand(1)).isStatic());
}

Value lowestLike(Builder &b, Value like) {
  if (!isQuantized(like))
    return array::lowestScalar(b, dtypeOf(like));
  return b.constant(Tensor::fromInts(dtypeOf(like), {}, lowestOf(dtypeOf(like))),
                    elementTypeOf(like));
}

// layer(x) [same]  ->  layer(pad(x)) [valid]
// A mean is divided by that of ones, since the padding must not count.
LogicalResult padExplicitly(Operation *op, Rewriter &rewriter) {
  if (!hasKnownWindows(op) || spreadsItsInput(op))
    return rewriter.decline("no convolution or pooling of a known rank");
  nn::WindowAxes axes = windowsOf(op);
  bool skipsTheEnd = isa<Conv2DOp, DepthwiseConv2DOp>(op) && OpFacts(op).samePaddingIsNegative();
  if (!skipsTheEnd && llvm::none_of(axes, hasWidePadding))
    return rewriter.decline("the kernels handle this padding");
  bool isMean = isa<AveragePool2DOp, L2Pool2DOp>(op);
  if (isMean && (!givesFloat32(op) || activationOf(op) != Activation::None))
    return rewriter.decline("the mean is quantized, or clamped");
  auto applyTo = [&](Value input) {
    Values operands(op->getOperands());
    operands[0] = nn::padForWindows(
        rewriter, input, axes, isa<MaxPool2DOp>(op) ? lowestLike(rewriter, input) : Operand(0));
    return rewriter.recreate(op, operands, {{"padding", Padding::Valid}}).front();
  };
  Value input = op->getOperand(0);
  if (!isMean)
    return rewriter.replaceWith(applyTo(input));
  Value plane = rewriter.vector({1, array::sizesOf(rewriter, input, 1, 3), 1});
  Value ones = rewriter.fill(plane, rewriter.scalarLike(input, 1));
  return rewriter.replaceWith(rewriter.div(applyTo(input), applyTo(ones)));
}

// conv(x) [stride, dilation]  ->  conv(gather(pad(x), each window in turn)) [stride = window]
LogicalResult gatherWindows(Operation *op, Rewriter &rewriter) {
  if (!isa<Conv2DOp, DepthwiseConv2DOp, Conv3DOp>(op) || !hasKnownWindows(op))
    return rewriter.decline("no convolution of a known rank");
  nn::WindowAxes axes = windowsOf(op);
  auto isAffected = [&](const nn::WindowAxis &axis) {
    return hasWideSteps(op, axis) || (isa<Conv3DOp>(op) && axis.dilation != 1);
  };
  if (llvm::none_of(axes, isAffected))
    return rewriter.decline("the kernels handle these steps");
  Values operands(op->getOperands());
  Value &input = operands[0];
  input = nn::padForWindows(rewriter, input, axes);
  SmallVector<Option> changes{{"padding", Padding::Valid}};
  for (auto [i, axis] : llvm::enumerate(axes)) {
    if (!isAffected(axis))
      continue;
    auto along = static_cast<int64_t>(i) + 1;
    Value room = rewriter.sub(rewriter.dim(input, along), axis.span() - axis.stride);
    Value starts = rewriter.mul(rewriter.range(rewriter.floorDiv(room, axis.stride)), axis.stride);
    Value taps = rewriter.add(rewriter.expandDims(starts, 1),
                              rewriter.mul(rewriter.range(axis.size), axis.dilation));
    input = rewriter.gather(input, array::flatten(rewriter, taps), along);
    changes.emplace_back(windowOption(op, "stride", i), axis.size);
    changes.emplace_back(windowOption(op, "dilation", i), 1);
  }
  return rewriter.replaceWith(rewriter.recreate(op, operands, changes));
}

// transpose_conv(x) [stride]  ->  gather(transpose_conv(x) [stride = window + 1])
// Holds when the windows lie apart. The one element between two of them stands for all those.
LogicalResult spreadWindows(TransposeConvOp op, Rewriter &rewriter) {
  nn::WindowAxes axes = windowsOf(op);
  auto *axis = llvm::find_if(axes, [&](const auto &a) { return hasWideSteps(op, a); });
  if (axis == axes.end() || axis->size >= widestField || !hasKnownWindows(op))
    return rewriter.decline("no wide stride, or its window is wide too");
  int64_t along = axis - axes.begin() + 1;
  Value length = rewriter.gather(op.getOutputShape(), rewriter.intScalar(along));
  Value count = rewriter.dim(op.getInput(), along);
  int64_t period = axis->size + 1;
  SmallVector<Operand> sizes;
  for (int64_t i = 0; i < 4; ++i)
    sizes.push_back(i == along ? rewriter.mul(count, period)
                               : rewriter.gather(op.getOutputShape(), rewriter.intScalar(i)));
  Values operands = operandsWith(op, 0, rewriter.vector(sizes));
  StringRef stride = windowOption(op, "stride", along - 1);
  Value close = rewriter.recreate(op, operands, {{stride, period}}).front();

  Value before = rewriter.vector({nn::paddingAmounts(rewriter, length, *axis).first});
  Value places = rewriter.add(rewriter.range(length), before);
  Value windows = rewriter.minimum(rewriter.floorDiv(places, axis->stride), rewriter.sub(count, 1));
  Value taps =
      rewriter.minimum(rewriter.sub(places, rewriter.mul(windows, axis->stride)), axis->size);
  return rewriter.replaceWith(
      rewriter.gather(close, rewriter.add(rewriter.mul(windows, period), taps), along));
}

const Rewrite explicitPads(group::forms, "pad-explicitly", padExplicitly, 6);
const Rewrite gatheredWindows(group::forms, "gather-windows", gatherWindows, 7);
const Rewrite spreadOutWindows(group::forms, "spread-windows", spreadWindows, 7);

} // namespace

bool hasWideWindow(Operation *op) {
  return (isa<DepthwiseConv2DOp>(op) && intOption(op, "depth_multiplier") > widestField) ||
         llvm::any_of(windowsOf(op), [&](const nn::WindowAxis &axis) {
           return hasWideSteps(op, axis) || hasWidePadding(axis);
         });
}

} // namespace graphkiln::runtime
