#include "decompose/nn/Resize.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

using nn::Coordinates;
using nn::Interpolation;
using nn::Rounding;
using ResizedAxes = SmallVector<nn::ResizedAxis>;

bool isGiven(const Node &node, size_t index) {
  return node.hasInput(index) && shapeOf(node.input(index)).elementCount() != 0;
}

Values listFor(Builder &b, Value list, size_t count, StringRef what) {
  Values elements = elementsOfVector(b, list);
  require(elements.size() == count, "there must be ", count, ' ', what, ", not ", elements.size());
  return elements;
}

ResizedAxes byScales(Builder &b, Value x, ArrayRef<int64_t> axes, Value scales) {
  ResizedAxes resized;
  for (auto [axis, scale] : llvm::zip_equal(axes, listFor(b, scales, axes.size(), "scales"))) {
    double known = splatOf(scale).value_or(0.5);
    require(known > 0 && known < INT32_MAX, "scale ", known, " is out of range");
    // A whole factor keeps a dynamic size's symbol.
    Value size = known == std::trunc(known) ? b.mul(b.dim(x, axis), known)
                                            : toInt32(b, b.mul(toFloat(b, b.dim(x, axis)), scale));
    resized.push_back({axis, size, scale});
  }
  return resized;
}

ResizedAxes bySizes(const Node &node, Builder &b, ArrayRef<int64_t> axes) {
  enum class Policy : uint8_t { Stretch, NotLarger, NotSmaller };
  auto policy =
      node.choiceAttr<Policy>("keep_aspect_ratio_policy", {{"stretch", Policy::Stretch},
                                                           {"not_larger", Policy::NotLarger},
                                                           {"not_smaller", Policy::NotSmaller}});
  ResizedAxes resized;
  for (auto [axis, size] :
       llvm::zip_equal(axes, listFor(b, node.sizesInput(3), axes.size(), "sizes")))
    resized.push_back({axis, size, {}});
  if (policy == Policy::Stretch)
    return resized;

  auto length = [&](const nn::ResizedAxis &axis) {
    return toFloat(b, b.dim(node.input(0), axis.axis));
  };
  Value scale;
  for (const nn::ResizedAxis &axis : resized) {
    Value own = b.div(toFloat(b, axis.size), length(axis));
    if (scale)
      own = policy == Policy::NotLarger ? b.minimum(scale, own) : b.maximum(scale, own);
    scale = own;
  }
  for (nn::ResizedAxis &axis : resized)
    axis = {axis.axis, toInt32(b, b.add(b.mul(length(axis), scale), 0.5)), scale};
  return resized;
}

nn::Resize methodOf(const Node &node) {
  nn::Resize how;
  how.exactTies = true;
  how.interpolation = node.choiceAttr<Interpolation>("mode", {{"nearest", Interpolation::Nearest},
                                                              {"linear", Interpolation::Linear},
                                                              {"bilinear", Interpolation::Linear},
                                                              {"cubic", Interpolation::Cubic}});
  if (node.opset() < 11)
    return how;
  how.coordinates = node.choiceAttr<Coordinates>(
      "coordinate_transformation_mode", {{"half_pixel", Coordinates::HalfPixel},
                                         {"half_pixel_symmetric", Coordinates::HalfPixelSymmetric},
                                         {"pytorch_half_pixel", Coordinates::HalfPixelOrZero},
                                         {"align_corners", Coordinates::AlignCorners},
                                         {"asymmetric", Coordinates::Asymmetric},
                                         {"tf_half_pixel_for_nn", Coordinates::HalfPixelUnshifted},
                                         {"tf_crop_and_resize", Coordinates::AlignCorners}});
  how.rounding =
      node.choiceAttr<Rounding>("nearest_mode", {{"round_prefer_floor", Rounding::HalfDown},
                                                 {"round_prefer_ceil", Rounding::HalfUp},
                                                 {"floor", Rounding::Floor},
                                                 {"ceil", Rounding::Ceil}});
  how.cubicCoefficient = node.floatAttr("cubic_coeff_a", -0.75F);
  how.excludeOutside = node.boolAttr("exclude_outside");
  how.antialias = node.boolAttr("antialias") && how.interpolation != Interpolation::Nearest;
  return how;
}

/// Evenly spaced positions in the input, from `start` to `end` as fractions of the axis. A single
/// one lies in the middle.
Value cropPositions(Builder &b, Value last, Value size, Value start, Value end) {
  Value steps = toFloat(b, b.sub(size, 1));
  Value offsets = b.mul(b.mul(toFloat(b, b.range(size)), b.sub(end, start)), last);
  Value spaced = b.add(b.mul(start, last), b.div(offsets, b.maximum(steps, 1)));
  return b.select(b.greater(steps, 0), spaced, b.mul(b.mul(b.add(start, end), 0.5), last));
}

Value cropAndResize(const Node &node, Builder &b, Value x, const ResizedAxes &axes,
                    const nn::Resize &how) {
  if (how.interpolation == Interpolation::Cubic || how.antialias || !isGiven(node, 3))
    unsupported("tf_crop_and_resize needs sizes, and cannot be cubic or antialiased");
  Values region = listFor(b, node.input(1), 2 * axes.size(), "roi entries");
  Value isOutside = b.scalar(0, DType::Bool);
  for (auto [index, resized] : llvm::enumerate(axes)) {
    Value last = toFloat(b, b.sub(b.dim(x, resized.axis), 1));
    Value positions =
        cropPositions(b, last, resized.size, region[index], region[axes.size() + index]);
    x = nn::interpolate(b, x, resized.axis, positions, how);
    Value isBefore = b.less(positions, 0);
    isOutside = b.logicalOr(
        isOutside, array::withUnitAxes(b, b.logicalOr(isBefore, b.greater(positions, last)), 0,
                                       rankOf(x) - 1 - resized.axis));
  }
  return b.select(isOutside, node.floatAttr("extrapolation_value", 0), x);
}

/// `oldNearest` for a scale that is known only at run time.
Value oldNearestAlong(Builder &b, Value x, const nn::ResizedAxis &axis) {
  Value wanted = b.div(toFloat(b, b.range(axis.size)), axis.scale);
  Value nearest = b.select(b.less(axis.scale, 1), b.op<CeilOp>(wanted), b.op<FloorOp>(wanted));
  return b.gather(x, b.minimum(toInt32(b, nearest), b.sub(b.dim(x, axis.axis), 1)), axis.axis);
}

/// Before opset 11 the nearest element is the one below when growing, and above when shrinking.
Value oldNearest(Builder &b, Value x, const ResizedAxes &axes, nn::Resize how) {
  ResizedAxes growing;
  ResizedAxes shrinking;
  for (const nn::ResizedAxis &axis : axes) {
    std::optional<double> scale = splatOf(axis.scale);
    if (!scale)
      x = oldNearestAlong(b, x, axis);
    else
      (*scale < 1 ? shrinking : growing).push_back(axis);
  }
  x = nn::resize(b, x, growing, how);
  how.rounding = Rounding::Ceil;
  return nn::resize(b, x, shrinking, how);
}

ResizedAxes resizedAxesOf(const Node &node, Builder &b) {
  Value x = node.input(0);
  Ints axes = normalizedAxes(node.intsAttr("axes", sequence(0, rankOf(x))), rankOf(x));
  if (ArrayRef<float> scales = node.floatsAttr("scales"); !scales.empty())
    return byScales(b, x, axes, b.constant(Tensor::from<float>(std::ssize(scales), scales)));
  if (node.opset() < 11)
    return byScales(b, x, axes, node.input(1));
  bool hasScales = isGiven(node, 2);
  require(hasScales != isGiven(node, 3), "it needs either scales or sizes");
  node.ignoreAttrs({"keep_aspect_ratio_policy"});
  return hasScales ? byScales(b, x, axes, node.input(2)) : bySizes(node, b, axes);
}

Values resize(const Node &node, Builder &b) {
  Value input = node.input(0);
  nn::Resize how = methodOf(node);
  ResizedAxes axes = resizedAxesOf(node, b);
  bool isNearest = how.interpolation == Interpolation::Nearest;
  if (!isNearest && !isFloat(dtypeOf(input)))
    unsupported("integers can be resized only with mode 'nearest'");
  if (node.stringAttr("coordinate_transformation_mode", "") == "tf_crop_and_resize")
    return {cropAndResize(node, b, input, axes, how)};

  // These two are only for cropping.
  node.ignoreAttrs({"extrapolation_value"});
  node.ignoreInput(1);
  llvm::erase_if(axes, [&](const nn::ResizedAxis &axis) {
    return axis.scale ? splatOf(axis.scale) == 1.0
                      : knownSize(axis.size) == shapeOf(input)[axis.axis];
  });
  if (isNearest && node.op() == "Resize" && node.opset() < 11)
    return {oldNearest(b, input, axes, how)};
  return {nn::resize(b, input, axes, how)};
}

const Lowerings resizeLowerings = {
    {"Resize", resize,
     "`antialias` needs static sizes. `tf_crop_and_resize` needs `sizes`, and is not cubic.",
     OnQuantized::KeepScale},
    {"Upsample", resize},
};

} // namespace
} // namespace graphkiln::onnx
