// Ops that interpolate an image at positions given by another tensor.

#include "decompose/nn/Sampling.h"
#include "decompose/nn/Products.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

using nn::Interpolation;
using nn::Outside;

/// Reads `image` [batch, channels, spatial...] at `positions`, one [batch, points] for each spatial
/// axis, and gives [batch, points, channels].
Value sampleEach(Builder &b, Value image, ArrayRef<Value> positions, const nn::Sampler &sampler) {
  Value owners = b.expandDims(b.range(b.dim(image, 0)), 1);
  return nn::sample(b, {b, nn::toChannelsLast(b, image)}, owners, positions, sampler);
}

Values gridSample(const Node &node, Builder &b) {
  nn::Sampler sampler{
      node.choiceAttr<Interpolation>("mode", {{"linear", Interpolation::Linear},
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
  Value points = sampleEach(b, toFloat(b, x), positions, sampler);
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
  Value samples = sampleEach(b, grouped, positions, {});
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
