#include "decompose/nn/Warping.h"

#include "decompose/array/Axes.h"
#include "decompose/nn/Products.h"

namespace graphkiln::nn {

using namespace lite;

namespace {

/// Reads `image` [batch, channels, spatial...] at `positions`, one [batch, points] for each spatial
/// axis, and gives [batch, points, channels].
Value sampleEach(Builder &b, Value image, ArrayRef<Value> positions, const Sampler &sampler) {
  Value owners = b.expandDims(b.range(b.dim(image, 0)), 1);
  return sample(b, {b, toChannelsLast(b, image)}, owners, positions, sampler);
}

/// Where each element of the kernel lies before its offset, as [kernel..., output...].
Value regularPositions(Builder &b, const WindowAxis &window, Value outputSize, int64_t axis,
                       int64_t rank) {
  Value taps = b.sub(b.mul(b.range(window.size), window.dilation), window.before);
  Value starts = b.mul(b.range(outputSize), window.stride);
  Value column = array::withUnitAxes(b, taps, 0, 2 * rank - 1 - axis);
  return b.cast(b.add(column, array::withUnitAxes(b, starts, 0, rank - 1 - axis)), DType::Float32);
}

} // namespace

Value gridSample(Builder &b, Value x, Value grid, const Sampler &sampler) {
  int64_t rank = rankOf(x) - 2;
  require(rank > 0 && rankOf(grid) == rank + 2 && shapeOf(grid)[-1] == rank, "a grid of shape ",
          shapeOf(grid), " does not fit shape ", shapeOf(x));

  Values positions = b.unpack(array::mergeAxes(b, grid, {1, rank, 1}), 2);
  std::ranges::reverse(positions);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value length = b.cast(b.dim(x, axis + 2), DType::Float32);
    Value fraction = b.mul(b.add(positions[axis], 1), 0.5);
    positions[axis] = sampler.alignCorners ? b.mul(fraction, b.sub(length, 1))
                                           : b.sub(b.mul(fraction, length), 0.5);
  }
  Value points = sampleEach(b, b.cast(x, DType::Float32), positions, sampler);
  Value image = b.reshapeTo(points, b.vector({array::sizesOf(b, grid, 0, rank + 1), b.dim(x, 1)}));
  return b.cast(toChannelsFirst(b, image), dtypeOf(x));
}

Value affineGrid(Builder &b, Value theta, ArrayRef<Value> sizes, bool alignCorners) {
  int64_t rank = std::ssize(sizes) - 2;
  require(rank > 0 && rankOf(theta) == 3 && shapeOf(theta)[1] == rank &&
              shapeOf(theta)[2] == rank + 1,
          "theta of shape ", shapeOf(theta), " does not fit the size");

  // Each column of theta, as [batch, 1..., rank], is scaled by the coordinates of one axis.
  Ints groups(rank + 2, 0);
  groups.front() = groups.back() = 1;
  Values columns = b.unpack(theta, 2);
  Value grid = array::mergeAxes(b, columns[rank], groups);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Value length = b.cast(sizes[axis + 2], DType::Float32);
    Value steps = b.mul(b.cast(b.range(sizes[axis + 2]), DType::Float32), 2);
    Value fraction = alignCorners ? b.div(steps, b.maximum(b.sub(length, 1), 1))
                                  : b.div(b.add(steps, 1), length);
    Value coordinates = array::withUnitAxes(b, b.sub(fraction, 1), 0, rank - axis);
    grid = b.add(grid, b.mul(coordinates, array::mergeAxes(b, columns[rank - 1 - axis], groups)));
  }
  return grid;
}

// Samples what each window reads, as [batch, channels * kernel, outputs], and multiplies that.
Value deformableConvolution(Builder &b, Value x, Value filter, Value bias, const Deformation &how,
                            const Window &window, int64_t groups) {
  auto [offsets, mask, offsetGroups] = how;
  int64_t rank = rankOf(x) - 2;
  require(rank > 0 && rankOf(offsets) == rank + 2 && rankOf(filter) == rank + 2, "the offsets ",
          shapeOf(offsets), " or the filter do not fit shape ", shapeOf(x));
  require(groups > 0 && offsetGroups > 0, "the numbers of groups must be positive");
  Ints kernel = Shape(ArrayRef(shapeOf(filter).dims()).drop_front(2)).sizes();
  WindowAxes axes = axesOf(window, kernel);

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
  if (mask)
    samples = b.mul(samples, b.reshapeTo(mask, b.vector({images, -1, 1})));

  Value columns =
      b.reshapeTo(toChannelsFirst(b, samples), b.vector({batch, groups, -1, outputCount}));
  Value rows = b.reshapeTo(filter, b.vector({groups, -1, array::countOf(b, filter, 1, rank + 2)}));
  Value result =
      b.reshapeTo(matMul(b, rows, columns), b.vector({batch, b.dim(filter, 0), outputSizes}));
  return bias ? b.add(result, array::withUnitAxes(b, bias, 0, rank)) : result;
}

} // namespace graphkiln::nn
