// Ops that interpolate an image at positions given by another tensor.

#include "decompose/nn/Elementary.h"
#include "decompose/nn/Products.h"
#include "decompose/nn/Resize.h"
#include "import/onnx/lowerings/Common.h"
#include "import/onnx/lowerings/Layers.h"

namespace graphkiln::onnx {
namespace {

using namespace lite;
using nn::Interpolation;

enum class Outside : uint8_t { Zeros, Border, Reflection };

struct Sampler {
  Interpolation interpolation = Interpolation::Linear;
  Outside outside = Outside::Zeros;
  /// Whether the image ends at the centres of its outer pixels, rather than at their edges.
  bool alignCorners = false;
};

/// A neighbour along one axis: an int32 index, and its float weight or null for 1.
struct Tap {
  Value index, weight;
};

Value times(Builder &b, Value x, Value y) {
  if (!x || !y)
    return x ? x : y;
  return b.mul(x, y);
}

Value reflected(Builder &b, Value position, Value length, bool alignCorners) {
  double margin = alignCorners ? 0 : 0.5;
  Value span = b.maximum(b.add(length, 2 * margin - 1), 1);
  Value phase = b.floorMod(b.add(position, margin), b.mul(span, 2));
  return b.sub(b.sub(span, b.op<AbsOp>(b.sub(phase, span))), margin);
}

/// Keys' kernel with a = -0.75, at a distance of at most 1 or of 1 to 2.
Value cubicWeight(Builder &b, Value distance, bool isNear) {
  constexpr std::array near{1.25, -2.25, 0.0, 1.0};
  constexpr std::array far{-0.75, 3.75, -6.0, 3.0};
  return nn::polynomial(b, distance, isNear ? near : far);
}

/// Whole positions as floats, which may lie outside the image.
SmallVector<Tap> neighbours(Builder &b, Value position, Interpolation interpolation) {
  if (interpolation == Interpolation::Nearest)
    return {{b.op<RoundOp>(position), {}}};
  Value below = b.op<FloorOp>(position);
  Value fraction = b.sub(position, below);
  Value rest = b.sub(1, fraction);
  if (interpolation == Interpolation::Linear)
    return {{below, rest}, {b.add(below, 1), fraction}};
  return {{b.sub(below, 1), cubicWeight(b, b.add(fraction, 1), false)},
          {below, cubicWeight(b, fraction, true)},
          {b.add(below, 1), cubicWeight(b, rest, true)},
          {b.add(below, 2), cubicWeight(b, b.add(rest, 1), false)}};
}

SmallVector<Tap> tapsAlong(Builder &b, Value position, Value size, const Sampler &sampler) {
  Value length = toFloat(b, size);
  Value last = b.sub(length, 1);
  bool reflects = sampler.outside == Outside::Reflection;
  if (reflects)
    position = reflected(b, position, length, sampler.alignCorners);
  SmallVector<Tap> taps = neighbours(b, position, sampler.interpolation);
  for (Tap &tap : taps) {
    if (reflects && sampler.interpolation == Interpolation::Cubic)
      tap.index = reflected(b, tap.index, length, sampler.alignCorners);
    Value inside = b.minimum(b.maximum(tap.index, 0), last);
    if (sampler.outside == Outside::Zeros)
      tap.weight = times(b, tap.weight, toFloat(b, b.equal(inside, tap.index)));
    tap.index = toInt32(b, inside);
  }
  return taps;
}

/// Reads `image` [batch, spatial..., channels] at `positions`, one [batch, points] in pixels for
/// each spatial axis, and gives [batch, points, channels].
Value sample(Builder &b, Value image, ArrayRef<Value> positions, const Sampler &sampler) {
  constexpr size_t mostAxes = 3;
  if (positions.size() > mostAxes)
    unsupported("more than ", mostAxes, " spatial axes are not supported");
  SmallVector<Tap> corners{{}};
  for (auto [axis, position] : llvm::enumerate(positions)) {
    Value size = b.dim(image, static_cast<int64_t>(axis) + 1);
    SmallVector<Tap> taps = tapsAlong(b, position, size, sampler);
    for (const Tap &corner : std::exchange(corners, {})) {
      Value rowStart = corner.index ? b.mul(corner.index, size) : Value();
      for (const Tap &tap : taps)
        corners.push_back(
            {plusOptional(b, tap.index, rowStart), times(b, corner.weight, tap.weight)});
    }
  }
  Value pixels = array::mergeAxes(b, image, {1, std::ssize(positions), 1});
  Value sum;
  for (const Tap &corner : corners) {
    Value term = b.gather(pixels, corner.index, 1, 1);
    sum = plusOptional(b, corner.weight ? b.mul(term, b.expandDims(corner.weight, 2)) : term, sum);
  }
  return sum;
}

Values gridSample(const Node &node, Builder &b) {
  Sampler sampler{node.choiceAttr<Interpolation>("mode", {{"linear", Interpolation::Linear},
                                                          {"bilinear", Interpolation::Linear},
                                                          {"nearest", Interpolation::Nearest},
                                                          {"cubic", Interpolation::Cubic},
                                                          {"bicubic", Interpolation::Cubic}}),
                  node.choiceAttr<Outside>("padding_mode", {{"zeros", Outside::Zeros},
                                                            {"border", Outside::Border},
                                                            {"reflection", Outside::Reflection}}),
                  node.boolAttr("align_corners")};
  Value x = node.input(0);
  Value grid = node.input(1);
  int64_t rank = spatialRankOf(x);
  require(rankOf(grid) == rank + 2 && shapeOf(grid)[-1] == rank, "a grid of shape ", shapeOf(grid),
          " does not fit shape ", shapeOf(x));

  // The grid runs from -1 to 1, and lists the last axis first.
  Values positions = b.unpack(array::mergeAxes(b, grid, {1, rank, 1}), 2);
  std::ranges::reverse(positions);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value length = toFloat(b, b.dim(x, axis + 2));
    Value fraction = b.mul(b.add(positions[axis], 1), 0.5);
    positions[axis] = sampler.alignCorners ? b.mul(fraction, b.sub(length, 1))
                                           : b.sub(b.mul(fraction, length), 0.5);
  }
  Value points = sample(b, nn::toChannelsLast(b, toFloat(b, x)), positions, sampler);
  Value image = b.reshapeTo(points, b.vector({array::sizesOf(b, grid, 0, rank + 1), b.dim(x, 1)}));
  return {b.cast(nn::toChannelsFirst(b, image), dtypeOf(x))};
}

Values affineGrid(const Node &node, Builder &b) {
  Value theta = node.input(0);
  requireRank(theta, 3, "theta");
  Values sizes = elementsOfVector(b, node.sizesInput(1));
  int64_t rank = std::ssize(sizes) - 2;
  require(rank > 0 && shapeOf(theta)[1] == rank && shapeOf(theta)[2] == rank + 1, "theta of shape ",
          shapeOf(theta), " does not fit the size");
  bool alignCorners = node.boolAttr("align_corners");

  // Each column of theta, as [batch, 1..., rank], is scaled by the coordinates of one axis.
  Ints groups(rank + 2, 0);
  groups.front() = groups.back() = 1;
  Values columns = b.unpack(theta, 2);
  Value grid = array::mergeAxes(b, columns[rank], groups);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value length = toFloat(b, sizes[axis + 2]);
    Value steps = b.mul(toFloat(b, b.range(sizes[axis + 2])), 2);
    Value fraction = alignCorners ? b.div(steps, b.maximum(b.sub(length, 1), 1))
                                  : b.div(b.add(steps, 1), length);
    Value coordinates = array::withUnitAxes(b, b.sub(fraction, 1), 0, rank - axis);
    grid = b.add(grid, b.mul(coordinates, array::mergeAxes(b, columns[rank - 1 - axis], groups)));
  }
  return {grid};
}

/// Where each element of the kernel lies before its offset, as [kernel..., output...].
Value regularPositions(Builder &b, const nn::WindowAxis &window, Value outputSize, int64_t axis,
                       int64_t rank) {
  Value taps = b.sub(b.mul(b.range(window.size), window.dilation), window.before);
  Value starts = b.mul(b.range(outputSize), window.stride);
  Value column = array::withUnitAxes(b, taps, 0, 2 * rank - 1 - axis);
  return toFloat(b, b.add(column, array::withUnitAxes(b, starts, 0, rank - 1 - axis)));
}

/// Samples what each window reads, as [batch, channels * kernel, outputs], and multiplies that.
Values deformConv(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value filter = node.input(1);
  Value offsets = node.input(2);
  int64_t rank = spatialRankOf(x);
  requireRank(offsets, rank + 2, "the offsets");
  Ints kernel = kernelOf(node, x, filter);
  nn::WindowAxes axes = nn::axesOf(windowOf(node, rank), kernel);
  int64_t groups = groupsOf(node, "group");
  int64_t offsetGroups = groupsOf(node, "offset_group");

  // Each group of channels that shares offsets becomes an image of its own.
  Value batch = b.dim(x, 0);
  Value images = b.mul(batch, offsetGroups);
  Value depth = b.floorDiv(b.dim(x, 1), offsetGroups);
  Value outputSizes = array::sizesOf(b, offsets, 2, rank + 2);
  Value outputCount = array::countOf(b, offsets, 2, rank + 2);
  Values positions =
      b.unpack(b.reshapeTo(offsets, b.vector({images, product(kernel), rank, outputCount})), 2);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value shifts = b.reshapeTo(positions[axis], b.vector({images, b.ints(kernel), outputSizes}));
    Value moved =
        b.add(shifts, regularPositions(b, axes[axis], b.dim(offsets, axis + 2), axis, rank));
    positions[axis] = array::mergeAxes(b, moved, {1, 2 * rank});
  }
  Value grouped = b.reshapeTo(x, b.vector({images, depth, array::sizesOf(b, x, 2, rank + 2)}));
  Value samples = sample(b, nn::toChannelsLast(b, grouped), positions, {});
  if (node.hasInput(4))
    samples = b.mul(samples, b.reshapeTo(node.input(4), b.vector({images, -1, 1})));

  Value columns =
      b.reshapeTo(nn::toChannelsFirst(b, samples), b.vector({batch, groups, -1, outputCount}));
  Value rows = b.reshapeTo(filter, b.vector({groups, -1, array::countOf(b, filter, 1, rank + 2)}));
  Value result =
      b.reshapeTo(nn::matMul(b, rows, columns), b.vector({batch, b.dim(filter, 0), outputSizes}));
  return {node.hasInput(3) ? b.add(result, alongChannels(b, node.input(3), result)) : result};
}

const Lowerings samplingLowerings = {
    {"GridSample", gridSample, "One to three spatial axes."},
    {"AffineGrid", affineGrid},
    {"DeformConv", deformConv, "One to three spatial axes."},
};

} // namespace
} // namespace graphkiln::onnx
