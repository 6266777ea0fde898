// Ops that sample an image at computed places.

#include "decompose/nn/Elementary.h"
#include "decompose/nn/Sampling.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

/// Reads the images whose numbers are `which` at coordinates that broadcast to [which, y, x].
Value samplePixels(Builder &b, Value images, Value which, Value y, Value x, bool isNearest,
                   Value fill = {}) {
  nn::Sampler sampler{.interpolation =
                          isNearest ? nn::Interpolation::Nearest : nn::Interpolation::Linear,
                      .outside = fill ? nn::Outside::Zeros : nn::Outside::Unreached,
                      .roundsAwayFromZero = true,
                      .fill = fill};
  return nn::sample(b, {b, images}, array::withUnitAxes(b, which, 0, 2), {y, x}, sampler);
}

Value lastPosition(Builder &b, Value images, int64_t axis) {
  return b.cast(b.sub(b.dim(images, axis), 1), DType::Float32);
}

/// Where the crops sample an axis of the image: [boxes, size].
Value cropPositions(Builder &b, Value from, Value to, Value last, Value count) {
  Value size = b.cast(count, DType::Float32);
  Value step = b.div(b.mul(b.sub(to, from), last), b.maximum(b.sub(size, 1), 1));
  Value start =
      b.select(b.greater(size, 1), b.mul(from, last), b.mul(b.mul(b.add(from, to), 0.5), last));
  return b.add(start, b.mul(b.cast(b.range(count), DType::Float32), step));
}

Values cropAndResize(const Node &node, Builder &b) {
  Value images = b.cast(node.input(0), DType::Float32);
  Values corners = b.split(node.input(1), 1, 4);
  Values positions;
  Values fits;
  for (int64_t axis : {1, 2}) {
    Value last = lastPosition(b, images, axis);
    Value count = b.gather(node.input(3), b.intScalar(axis - 1));
    Value wanted =
        b.expandDims(cropPositions(b, corners[axis - 1], corners[axis + 1], last, count), 3 - axis);
    positions.push_back(nn::clamp(b, wanted, 0, last));
    fits.push_back(b.equal(positions.back(), wanted));
  }
  StringRef method = node.stringAttr("method", "bilinear");
  require(method == "bilinear" || method == "nearest", "the method ", quote(method), " is unknown");
  Value crops =
      samplePixels(b, images, node.input(2), positions[0], positions[1], method == "nearest");
  return {b.select(b.expandDims(b.logicalAnd(fits[0], fits[1]), -1), crops,
                   node.floatAttr("extrapolation_value", 0.0F))};
}

/// Brings a position outside the image back in, unless the mode is `CONSTANT`.
Value foldedPosition(Builder &b, Value position, Value last, StringRef mode) {
  if (mode == "CONSTANT")
    return position;
  Value length = b.add(last, 1);
  if (mode == "REFLECT") {
    Value phase = b.floorMod(position, b.mul(length, 2));
    position = b.select(b.less(phase, length), phase, b.sub(b.add(length, last), phase));
  } else if (mode == "WRAP") {
    // TensorFlow counts the turns by one length and takes them off by another.
    Value turns = nn::truncate(b, b.div(position, b.maximum(last, 1)));
    turns = b.select(b.less(position, 0), b.sub(turns, 1),
                     b.select(b.greater(position, last), turns, 0));
    position = b.sub(position, b.mul(turns, length));
  } else {
    require(mode == "NEAREST", "the fill mode ", quote(mode), " is unknown");
  }
  return nn::clamp(b, position, 0, last);
}

Values projectiveTransform(const Node &node, Builder &b) {
  StringRef method = node.stringAttr("interpolation");
  require(method == "BILINEAR" || method == "NEAREST", "the method ", quote(method), " is unknown");
  StringRef mode = node.stringAttr("fill_mode", "CONSTANT");
  Value images = b.cast(node.input(0), DType::Float32);
  Value fill = b.scalar(0, DType::Float32);
  if (node.op().ends_with("V3"))
    fill = b.cast(b.cast(node.input(3), lite::dtypeOf(node.input(0))), DType::Float32);

  auto steps = [&](int64_t axis) {
    return b.cast(b.range(b.gather(node.input(2), b.intScalar(axis))), DType::Float32);
  };
  Value rows = b.expandDims(steps(0), 1);
  Value columns = steps(1);
  Values matrix = b.split(array::mergeAxes(b, node.input(1), {1, 0, 1}), 2, 8);
  auto linear = [&](size_t first, Operand offset) {
    return b.add(b.add(b.mul(matrix[first], columns), b.mul(matrix[first + 1], rows)), offset);
  };
  Value depth = linear(6, 1);
  Value isAtInfinity = b.equal(depth, 0);
  depth = b.select(isAtInfinity, 1, depth);
  Value lastRow = lastPosition(b, images, 1);
  Value lastColumn = lastPosition(b, images, 2);
  Value sourceX = foldedPosition(b, b.div(linear(0, matrix[2]), depth), lastColumn, mode);
  Value sourceY = foldedPosition(b, b.div(linear(3, matrix[5]), depth), lastRow, mode);

  Value warped = samplePixels(b, images, b.range(b.dim(images, 0)), sourceY, sourceX,
                              method == "NEAREST", mode == "CONSTANT" ? fill : Value());
  return {
      b.cast(b.select(b.expandDims(isAtInfinity, -1), fill, warped), lite::dtypeOf(node.input(0)))};
}

const Lowerings warpingLowerings{
    {"CropAndResize", cropAndResize},
    {"ImageProjectiveTransformV2 ImageProjectiveTransformV3", projectiveTransform},
};

} // namespace
} // namespace graphkiln::tf
