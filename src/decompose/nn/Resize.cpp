#include "decompose/nn/Resize.h"

#include "decompose/array/Axes.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Window.h"

namespace graphkiln::nn {
namespace {

using lite::rankOf;
using lite::shapeOf;

Value asFloat(Builder &b, Value value) { return b.cast(value, DType::Float32); }

/// Whether the scale is certainly the ratio of the lengths.
bool scalesByLengths(Value input, const ResizedAxis &axis) {
  if (!axis.scale)
    return true;
  std::optional<double> scale = lite::splatOf(axis.scale);
  lite::Dim length = shapeOf(input)[axis.axis];
  double scaled = scale.value_or(0) * (length.isStatic() ? static_cast<double>(length.size()) : 1);
  return scale && scaled == std::floor(scaled);
}

bool enlargesByWholeFactor(Value input, const ResizedAxis &axis) {
  if (std::optional<double> scale = axis.scale ? lite::splatOf(axis.scale) : std::nullopt)
    return *scale == std::floor(*scale);
  return knownSize(axis.size).dividedBy(shapeOf(input)[axis.axis]).has_value();
}

bool staysAsItIs(Value input, const ResizedAxis &axis, const Resize &how) {
  bool sameLength =
      knownSize(axis.size) == shapeOf(input)[axis.axis] && scalesByLengths(input, axis);
  bool shifts = how.coordinates == Coordinates::HalfPixelUnshifted &&
                (how.interpolation != Interpolation::Nearest || how.rounding != Rounding::Floor);
  return !shifts && (sameLength || (axis.scale && lite::splatOf(axis.scale) == 1));
}

/// `Asymmetric`, `AlignCorners` or `HalfPixel`, if the runtime's op of that mode does the same.
std::optional<Coordinates> builtinMode(Value input, const ResizedAxis &axis, const Resize &how) {
  using enum Coordinates;
  if (how.interpolation == Interpolation::Cubic || how.antialias || !scalesByLengths(input, axis))
    return std::nullopt;
  Coordinates mode = how.coordinates;
  bool whole = enlargesByWholeFactor(input, axis);
  if (mode == HalfPixelSymmetric ||
      (mode == HalfPixelOrZero && (whole || knownSize(axis.size).sizeOrDynamic() > 1)))
    mode = HalfPixel;
  if (how.interpolation == Interpolation::Linear)
    return mode == HalfPixelUnshifted || mode == HalfPixelOrZero ? std::nullopt
                                                                 : std::optional(mode);
  switch (how.rounding) {
  case Rounding::Floor:
    if (mode == HalfPixelUnshifted)
      return HalfPixel;
    return mode == Asymmetric ? std::optional(mode) : std::nullopt;
  case Rounding::HalfUp:
    return mode == AlignCorners || mode == HalfPixel ? std::optional(mode) : std::nullopt;
  // With a whole factor no position lies halfway.
  case Rounding::HalfDown: return mode == HalfPixel && whole ? std::optional(mode) : std::nullopt;
  case Rounding::Ceil: break;
  }
  return std::nullopt;
}

/// Resizes one or two axes of a tensor of rank 4 as the rows and columns of an image.
Value builtinResize(Builder &b, Value input, ArrayRef<ResizedAxis> axes, Interpolation kind,
                    Coordinates mode) {
  int64_t rows = axes.front().axis;
  int64_t columns = axes.back().axis;
  if (axes.size() == 1)
    (rows == 2 ? rows : columns) = rows == 2 ? 1 : 2;
  Ints order = sequence(0, 4);
  llvm::erase_if(order, [&](int64_t axis) { return axis == rows || axis == columns; });
  order.insert(order.begin() + 1, {rows, columns});
  Values sizes = b.dims(input);
  for (const ResizedAxis &axis : axes)
    sizes[axis.axis] = axis.size;
  Value image = b.create(kind == Interpolation::Nearest ? lite::ResizeNearestNeighborOp::info()
                                                        : lite::ResizeBilinearOp::info(),
                         {b.transpose(input, order), b.vector({sizes[rows], sizes[columns]})},
                         {{"align_corners", mode == Coordinates::AlignCorners},
                          {"half_pixel_centers", mode == Coordinates::HalfPixel}})
                    .front();
  Ints back(4);
  for (auto [position, axis] : llvm::enumerate(order))
    back[axis] = static_cast<int64_t>(position);
  return b.transpose(image, back);
}

Value scaleOf(Builder &b, Value length, const ResizedAxis &axis) {
  return axis.scale ? axis.scale : b.div(asFloat(b, axis.size), length);
}

/// Where each output element lies in an input of `length` elements.
Value sourcePositions(Builder &b, Value length, const ResizedAxis &axis, const Resize &how) {
  Value index = asFloat(b, b.range(axis.size));
  Value size = asFloat(b, axis.size);
  // The order of operations decides how ties round: nearest follows ONNX, the rest TensorFlow.
  bool nearest = how.interpolation == Interpolation::Nearest;
  auto unscaled = [&](Value x) {
    return axis.scale || nearest ? b.div(x, scaleOf(b, length, axis))
                                 : b.mul(x, b.div(length, size));
  };
  if (how.coordinates == Coordinates::Asymmetric)
    return unscaled(index);
  if (how.coordinates == Coordinates::AlignCorners) {
    Value steps = b.maximum(b.sub(size, 1), 1);
    return nearest ? b.div(b.mul(index, b.sub(length, 1)), steps)
                   : b.mul(index, b.div(b.sub(length, 1), steps));
  }
  Value centres = unscaled(b.add(index, 0.5));
  if (how.coordinates == Coordinates::HalfPixelUnshifted)
    return centres;
  Value positions = b.sub(centres, 0.5);
  if (how.coordinates == Coordinates::HalfPixelOrZero)
    return b.select(b.greater(size, 1), positions, 0);
  if (how.coordinates == Coordinates::HalfPixelSymmetric && axis.scale)
    return b.add(positions, b.mul(b.sub(length, b.div(size, axis.scale)), 0.5));
  return positions;
}

Value rounded(Builder &b, Value x, Rounding rounding) {
  if (rounding == Rounding::Floor || rounding == Rounding::HalfUp)
    return b.op<lite::FloorOp>(rounding == Rounding::Floor ? x : b.add(x, 0.5));
  return b.op<lite::CeilOp>(rounding == Rounding::Ceil ? x : b.sub(x, 0.5));
}

/// The factor, at most 1, by which distances shrink to widen the filter.
double filterScale(Builder &b, Value length, const ResizedAxis &axis, const Resize &how) {
  if (!how.antialias || how.interpolation == Interpolation::Nearest)
    return 1;
  std::optional<double> scale = lite::splatOf(scaleOf(b, length, axis));
  if (!scale)
    unsupported("antialiasing needs static sizes");
  require(*scale > 1e-6, "the scale of a resize is ", *scale);
  return std::min(*scale, 1.0);
}

Value resizeAxis(Builder &b, Value input, const ResizedAxis &axis, const Resize &how) {
  Value length = asFloat(b, b.dim(input, axis.axis));
  Value positions = sourcePositions(b, length, axis, how);
  return interpolate(b, input, axis.axis, positions, how, filterScale(b, length, axis, how));
}

/// Whether the runtime's op of that mode picks the elements that `resizeAxis` does.
bool builtinKeepsTies(Builder &b, Value input, ResizedAxis axis, const Resize &how,
                      Coordinates mode) {
  if (how.interpolation != Interpolation::Nearest || !how.exactTies)
    return true;
  lite::Dim length = shapeOf(input)[axis.axis];
  if (!length.isStatic() || !knownSize(axis.size).isStatic())
    return mode != Coordinates::AlignCorners && enlargesByWholeFactor(input, axis);
  Value numbers = b.reshape(asFloat(b, b.range(length.size())), {1, 1, -1, 1});
  axis.axis = 2;
  return computeConstant(builtinResize(b, numbers, axis, how.interpolation, mode)) ==
         computeConstant(resizeAxis(b, numbers, axis, how));
}

} // namespace

Value cubicWeights(Builder &b, Value distance, double a) {
  Value square = b.mul(distance, distance);
  Value near = b.add(b.mul(b.sub(b.mul(distance, a + 2), a + 3), square), 1);
  Value remaining = b.maximum(b.sub(2, distance), 0);
  Value far = b.mul(b.mul(b.sub(distance, 1), a), b.mul(remaining, remaining));
  return b.select(b.lessEqual(distance, 1), near, far);
}

Value resample(Builder &b, Value input, int64_t axis, Value indices, Value weights) {
  axis = normalizeAxis(axis, rankOf(input));
  weights = array::withUnitAxes(b, weights, 0, rankOf(input) - axis - 1);
  return b.reduce<lite::SumOp>(b.mul(b.gather(input, indices, axis), weights), {axis});
}

Value interpolate(Builder &b, Value input, int64_t axis, Value positions, const Resize &how,
                  double shrink) {
  Value last = asFloat(b, b.sub(b.dim(input, axis), 1));
  auto inside = [&](Value x) { return clamp(b, x, 0, last); };
  if (how.interpolation == Interpolation::Nearest)
    return b.gather(input, b.cast(inside(rounded(b, positions, how.rounding)), DType::Int32), axis);

  bool cubic = how.interpolation == Interpolation::Cubic;
  auto reach = static_cast<int64_t>(std::ceil((cubic ? 2 : 1) / shrink));
  Value offsets =
      b.constant(Tensor::fromInts(DType::Float32, {2 * reach, 1}, sequence(1 - reach, reach + 1)));
  Value base = b.op<lite::FloorOp>(positions);
  Value fraction = b.sub(positions, base);
  if (cubic && how.cubicSteps > 0)
    fraction = b.div(b.op<lite::RoundOp>(b.mul(fraction, how.cubicSteps)), how.cubicSteps);
  Value distance = b.mul(b.op<lite::AbsOp>(b.sub(offsets, fraction)), shrink);
  Value weights =
      cubic ? cubicWeights(b, distance, how.cubicCoefficient) : b.maximum(b.sub(1, distance), 0);
  Value taps = b.add(base, offsets);
  Value clamped = inside(taps);
  if (how.excludeOutside)
    weights = b.select(b.equal(taps, clamped), weights, 0);
  if (how.excludeOutside || how.antialias)
    weights = b.div(weights, b.reduce<lite::SumOp>(weights, {0}));
  return resample(b, input, axis, b.cast(clamped, DType::Int32), weights);
}

Value resize(Builder &b, Value input, ArrayRef<ResizedAxis> axes, const Resize &how) {
  SmallVector<ResizedAxis> changed;
  for (ResizedAxis axis : axes) {
    axis.axis = normalizeAxis(axis.axis, rankOf(input));
    if (!staysAsItIs(input, axis, how))
      changed.push_back(axis);
  }
  if (changed.empty())
    return input;

  std::optional<Coordinates> mode = builtinMode(input, changed.front(), how);
  auto fitsBuiltin = [&](const ResizedAxis &axis) {
    return builtinMode(input, axis, how) == mode && builtinKeepsTies(b, input, axis, how, *mode);
  };
  if (mode && rankOf(input) == 4 && changed.size() <= 2 && isFloat(lite::dtypeOf(input)) &&
      llvm::all_of(changed, fitsBuiltin))
    return builtinResize(b, input, changed, how.interpolation, *mode);
  for (const ResizedAxis &axis : changed)
    input = resizeAxis(b, input, axis, how);
  return input;
}

} // namespace graphkiln::nn
