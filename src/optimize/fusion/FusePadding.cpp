#include "optimize/Clamp.h"

namespace graphkiln::optimizer {
namespace {

/// The amounts before and after that SAME padding adds to an axis.
std::optional<std::array<int64_t, 2>> sameAmounts(const Dim &size, int64_t window, int64_t stride) {
  if (stride != 1 && !size.isStatic())
    return std::nullopt;
  int64_t remainder = stride == 1 ? 0 : size.size() % stride;
  int64_t total = std::max<int64_t>(window - (remainder == 0 ? stride : remainder), 0);
  return std::array{total / 2, total - total / 2};
}

/// The extent of the op's window along the image's axis 1 or 2.
std::optional<int64_t> windowSize(Operation *op, int64_t axis) {
  if (isa<MaxPool2DOp>(op))
    return intOption(op, axis == 1 ? "filter_height" : "filter_width");
  Shape filter = shapeOf(op->getOperand(1));
  if (!filter.isStatic())
    return std::nullopt;
  return (filter[axis].size() - 1) * intOption(op, axis == 1 ? "dilation_h" : "dilation_w") + 1;
}

/// Whether the op treats `value` around `input` as it treats its own padding.
bool ignoresPadding(Operation *op, Value input, double value) {
  if (!isa<MaxPool2DOp>(op))
    return value == 0;
  Operation *producer = input.getDefiningOp();
  Bounds bounds;
  if (std::optional<Clamp> clamp = matchClamp(producer))
    bounds = clamp->bounds;
  else if (producer)
    bounds = boundsOf(activationOf(producer)).value_or(Bounds());
  return value <= std::max<double>(bounds.low, std::numeric_limits<float>::lowest());
}

/// The window's last position may leave some of the explicit padding unread.
bool padsAsSame(Operation *op, const Shape &image, ArrayRef<int64_t> amounts, int64_t axis) {
  std::optional<int64_t> window = windowSize(op, axis);
  int64_t stride = intOption(op, axis == 1 ? "stride_h" : "stride_w");
  auto same = window ? sameAmounts(image[axis], *window, stride) : std::nullopt;
  if (!same || amounts[2 * axis] != (*same)[0] || amounts[2 * axis + 1] < (*same)[1])
    return false;
  if (stride == 1)
    return amounts[2 * axis + 1] == (*same)[1];
  return shapeOf(op->getResult(0))[axis] == ceilDiv(image[axis].size(), stride);
}

// conv(pad(x)) [padding = valid]  ->  conv(x) [padding = same]
// Holds in float32 when the amounts are those of SAME. A convolution needs zeros; a max pool needs
// a value that no element is below.
LogicalResult fusePadding(Operation *op, Rewriter &rewriter) {
  if (!isa<Conv2DOp, DepthwiseConv2DOp, MaxPool2DOp>(op) ||
      static_cast<Padding>(intOption(op, "padding")) != Padding::Valid)
    return rewriter.decline("no window without padding");
  Operation *pad = op->getOperand(0).getDefiningOp();
  std::optional<ConstantPadding> padding = paddingOf(pad);
  if (!padding || !isFloat32(pad->getOperand(0)) || !hasRank(pad->getOperand(0), 4))
    return rewriter.decline("no constant padding of a float image");
  Value input = pad->getOperand(0);
  if (!ignoresPadding(op, input, padding->value))
    return rewriter.decline("the padding's value would count");
  ArrayRef<int64_t> amounts = padding->amounts;
  if (amounts[0] != 0 || amounts[1] != 0 || amounts[6] != 0 || amounts[7] != 0 ||
      !padsAsSame(op, shapeOf(input), amounts, 1) || !padsAsSame(op, shapeOf(input), amounts, 2))
    return rewriter.decline("the amounts are not those of SAME");
  rewriter.absorb(pad);
  return rewriter.replaceWith(
      rewriter.recreate(op, operandsWith(op, 0, input), {{"padding", Padding::Same}}));
}

const Rewrite fusePaddingRule(group::fuse, "fuse-padding", fusePadding);

} // namespace
} // namespace graphkiln::optimizer
