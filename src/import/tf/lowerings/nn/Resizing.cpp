#include "decompose/nn/Elementary.h"
#include "decompose/nn/Products.h"
#include "decompose/nn/Resize.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

using nn::Coordinates;
using nn::Interpolation;

Value floatImage(const Node &node, Builder &b) { return b.cast(node.input(0), DType::Float32); }

/// For the forward ops and their gradients alike.
nn::Resize resizeOf(const Node &node) {
  bool centres = node.boolAttr("half_pixel_centers", false);
  bool isNearest = node.op().contains("Nearest");
  nn::Resize how{isNearest ? Interpolation::Nearest : Interpolation::Linear};
  if (node.op().contains("Bicubic")) {
    how = {.interpolation = Interpolation::Cubic,
           .cubicCoefficient = centres ? -0.5 : -0.75,
           .cubicSteps = 1024,
           .excludeOutside = centres};
  }
  if (node.boolAttr("align_corners", false)) {
    require(!centres, "both align_corners and half_pixel_centers are set");
    how.coordinates = Coordinates::AlignCorners;
    how.rounding = nn::Rounding::HalfUp;
  } else if (centres) {
    how.coordinates = isNearest ? Coordinates::HalfPixelUnshifted : Coordinates::HalfPixel;
  }
  return how;
}

Values resizeImage(const Node &node, Builder &b) {
  nn::Resize how = resizeOf(node);
  Value image = how.interpolation == Interpolation::Nearest ? node.input(0) : floatImage(node, b);
  Value size = node.input(1);
  return {nn::resize(
      b, image, {{1, b.gather(size, b.intScalar(0)), {}}, {2, b.gather(size, b.intScalar(1)), {}}},
      how)};
}

/// Resizes one axis of an image to a length.
using AxisResize = function_ref<Value(Value image, int64_t axis, Value length)>;

/// Resizing is linear in each axis. Its matrix is what it makes of the identity, and the gradient
/// is the product with that from the other side.
Value resizingGradient(const Node &node, Builder &b, AxisResize resize) {
  Value gradient = node.input(0);
  if (!isFloat(dtypeOf(gradient)))
    unsupported("gradients of ", dtypeOf(gradient), " are not supported");
  for (int64_t axis : {1, 2}) {
    Value original = node.op().contains("Nearest") ? b.gather(node.input(1), b.intScalar(axis - 1))
                                                   : b.dim(node.input(1), axis);
    Value positions = b.range(original);
    Value identity = b.cast(b.equal(b.expandDims(positions, 1), positions), DType::Float32);
    identity = b.expandDims(b.expandDims(identity, 0), 3 - axis);
    Value matrix = b.squeeze(resize(identity, axis, b.dim(gradient, axis)), {0, 3 - axis});
    gradient = b.moveAxis(nn::matMul(b, b.moveAxis(gradient, axis, -1), matrix), -1, axis);
  }
  return gradient;
}

Values resizeGradient(const Node &node, Builder &b) {
  return {resizingGradient(node, b, [&](Value image, int64_t axis, Value length) {
    return nn::resize(b, image, {{axis, length, {}}}, resizeOf(node));
  })};
}

/// The columns `first, first + 1, ...` of `count` taps, as a float matrix [taps, length].
Value tapsFrom(Builder &b, Value first, Operand count) {
  return b.add(b.cast(b.expandDims(b.range(count), 1), DType::Float32), first);
}

Value clampedIndices(Builder &b, Value taps, Value length) {
  return b.cast(nn::clamp(b, taps, 0, b.sub(length, 1)), DType::Int32);
}

/// Each output element is the mean over the stretch of input that it covers.
Values area(const Node &node, Builder &b) {
  Value image = floatImage(node, b);
  bool alignCorners = node.boolAttr("align_corners", false);
  for (int64_t axis : {1, 2}) {
    Value count = b.gather(node.input(1), b.intScalar(axis - 1));
    Value size = b.cast(count, DType::Float32);
    Value length = b.cast(b.dim(image, axis), DType::Float32);
    Value width = b.div(length, size);
    if (alignCorners)
      width = b.select(b.greater(size, 1), b.div(b.sub(length, 1), b.sub(size, 1)), width);
    Value begin = b.mul(b.cast(b.range(count), DType::Float32), width);
    Value taps = tapsFrom(b, b.op<lite::FloorOp>(begin),
                          b.add(b.cast(b.op<lite::CeilOp>(width), DType::Int32), 1));
    Value covered = b.sub(b.minimum(b.add(taps, 1), b.add(begin, width)), b.maximum(taps, begin));
    image = nn::resample(b, image, axis, clampedIndices(b, taps, length),
                         b.div(b.maximum(covered, 0), width));
  }
  return {image};
}

struct Filter {
  double radius;
  /// The weight at a distance that is not negative.
  Value (*weight)(Builder &b, Value distance, double radius);
};

Value lanczos(Builder &b, Value distance, double radius) {
  Value angle = b.mul(distance, std::numbers::pi);
  Value window = b.mul(b.op<lite::SinOp>(b.div(angle, radius)), radius);
  Value ratio = b.div(b.mul(b.op<lite::SinOp>(angle), window), b.mul(angle, angle));
  return b.select(b.lessEqual(distance, 1e-3), 1, ratio);
}

Value gaussian(Builder &b, Value distance, double /*radius*/) {
  return b.op<lite::ExpOp>(b.mul(b.mul(distance, distance), -2));
}

Value box(Builder &b, Value distance, double /*radius*/) {
  return b.mul(b.add(b.op<lite::SignOp>(b.sub(0.5, distance)), 1), 0.5);
}

Value triangle(Builder &b, Value distance, double /*radius*/) { return b.sub(1, distance); }

Value keys(Builder &b, Value distance, double /*radius*/) {
  return nn::cubicWeights(b, distance, -0.5);
}

Value mitchell(Builder &b, Value distance, double /*radius*/) {
  Value near = nn::polynomial(b, distance, {7.0 / 6, -2, 0, 8.0 / 9});
  Value far = nn::polynomial(b, distance, {-7.0 / 18, 2, -10.0 / 3, 16.0 / 9});
  return b.select(b.less(distance, 1), near, far);
}

Filter filterNamed(StringRef name) {
  static const std::map<StringRef, Filter> filters{
      {"lanczos1", {1, lanczos}}, {"lanczos3", {3, lanczos}},
      {"lanczos5", {5, lanczos}}, {"gaussian", {1.5, gaussian}},
      {"box", {1, box}},          {"triangle", {1, triangle}},
      {"keyscubic", {2, keys}},   {"mitchellcubic", {2, mitchell}}};
  auto found = filters.find(name);
  if (found == filters.end())
    unsupported("the kernel ", quote(name));
  return found->second;
}

Value scaledAlong(const Node &node, Builder &b, Value image, int64_t axis, Value size) {
  Filter filter = filterNamed(node.stringAttr("kernel_type", "lanczos3"));
  bool antialias = node.boolAttr("antialias", true);
  auto entry = [&](size_t input) { return b.gather(node.input(input), b.intScalar(axis - 1)); };
  Value length = b.cast(b.dim(image, axis), DType::Float32);
  Value step = b.div(1, entry(2));
  Value widening = antialias ? b.maximum(step, 1) : b.scalarLike(step, 1);
  Value reach = b.mul(widening, filter.radius);
  Value outputs = b.add(b.cast(b.range(size), DType::Float32), 0.5);
  Value centres = b.sub(b.mul(outputs, step), b.mul(step, entry(3)));
  Value count = b.minimum(b.add(b.mul(b.op<lite::CeilOp>(reach), 2), 1), length);
  Value first = b.maximum(b.op<lite::CeilOp>(b.sub(b.sub(centres, reach), 0.5)), 0);
  Value taps = tapsFrom(b, first, b.cast(count, DType::Int32));
  Value distance = b.op<lite::AbsOp>(b.div(b.sub(b.add(taps, 0.5), centres), widening));
  Value inside = b.logicalAnd(b.greaterEqual(centres, 0), b.lessEqual(centres, length));
  Value counts =
      b.logicalAnd(b.logicalAnd(b.less(distance, filter.radius), b.less(taps, length)), inside);
  Value weights = b.select(counts, filter.weight(b, distance, filter.radius), 0);
  Value total = b.reduce<lite::SumOp>(weights, {0});
  return nn::resample(b, image, axis, clampedIndices(b, taps, length),
                      b.div(weights, b.select(b.equal(total, 0), 1, total)));
}

Values scaleAndTranslate(const Node &node, Builder &b) {
  Value image = floatImage(node, b);
  for (int64_t axis : {1, 2})
    image = scaledAlong(node, b, image, axis, b.gather(node.input(1), b.intScalar(axis - 1)));
  return {image};
}

Values scalingGradient(const Node &node, Builder &b) {
  return {resizingGradient(node, b, [&](Value image, int64_t axis, Value length) {
    return scaledAlong(node, b, image, axis, length);
  })};
}

const Lowerings resizingLowerings{
    {"ResizeNearestNeighbor ResizeBilinear ResizeBicubic", resizeImage},
    {"ResizeNearestNeighborGrad ResizeBilinearGrad ResizeBicubicGrad", resizeGradient},
    {"ResizeArea", area},
    {"ScaleAndTranslate", scaleAndTranslate},
    {"ScaleAndTranslateGrad", scalingGradient},
};

} // namespace
} // namespace graphkiln::tf
