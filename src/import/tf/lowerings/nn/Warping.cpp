// Ops that sample an image at computed places.

#include "decompose/array/Axes.h"
#include "decompose/nn/Elementary.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

using PixelReader = function_ref<Value(Value y, Value x)>;

/// The pixels at whole, float coordinates inside the images whose numbers are `which`.
Value pixelsAt(Builder &b, Value images, Value which, Value y, Value x) {
  Value firstRow = b.mul(array::withUnitAxes(b, which, 0, 2), b.dim(images, 1));
  Value row = b.add(firstRow, b.cast(y, DType::Int32));
  return b.gather(array::mergeAxes(b, images, {3, 1}),
                  b.add(b.mul(row, b.dim(images, 2)), b.cast(x, DType::Int32)));
}

Value samplePixels(Builder &b, Value y, Value x, bool isNearest, PixelReader read) {
  auto along = [&](Value position, function_ref<Value(Value)> valueAt) {
    if (isNearest)
      return valueAt(nn::truncate(b, b.add(position, b.mul(b.op<lite::SignOp>(position), 0.5))));
    Value base = b.op<lite::FloorOp>(position);
    Value low = valueAt(base);
    Value rise = b.sub(valueAt(b.op<lite::CeilOp>(position)), low);
    return b.add(low, b.mul(rise, b.expandDims(b.sub(position, base), -1)));
  };
  return along(
      y, [&](Value row) { return along(x, [&](Value column) { return read(row, column); }); });
}

Value lastPosition(Builder &b, Value images, int64_t axis) {
  return b.cast(b.sub(b.dim(images, axis), 1), DType::Float32);
}

Value clampedTo(Builder &b, Value position, Value last) {
  return b.minimum(b.maximum(position, 0), last);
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
    positions.push_back(clampedTo(b, wanted, last));
    fits.push_back(b.equal(positions.back(), wanted));
  }
  StringRef method = node.stringAttr("method", "bilinear");
  require(method == "bilinear" || method == "nearest", "the method ", quote(method), " is unknown");
  Value crops =
      samplePixels(b, positions[0], positions[1], method == "nearest",
                   [&](Value y, Value x) { return pixelsAt(b, images, node.input(2), y, x); });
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
  return clampedTo(b, position, last);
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

  Value which = b.range(b.dim(images, 0));
  Value warped = samplePixels(b, sourceY, sourceX, method == "NEAREST", [&](Value y, Value x) {
    if (mode != "CONSTANT")
      return pixelsAt(b, images, which, y, x);
    Value row = clampedTo(b, y, lastRow);
    Value column = clampedTo(b, x, lastColumn);
    Value isInside = b.expandDims(b.logicalAnd(b.equal(row, y), b.equal(column, x)), -1);
    return b.select(isInside, pixelsAt(b, images, which, row, column), fill);
  });
  return {
      b.cast(b.select(b.expandDims(isAtInfinity, -1), fill, warped), lite::dtypeOf(node.input(0)))};
}

const Lowerings warpingLowerings{
    {"CropAndResize", cropAndResize},
    {"ImageProjectiveTransformV2 ImageProjectiveTransformV3", projectiveTransform},
};

} // namespace
} // namespace graphkiln::tf
