#include "decompose/nn/Planar.h"

#include "decompose/array/Axes.h"
#include "decompose/array/Indexing.h"

namespace graphkiln::nn {

using namespace lite;

namespace {

/// Reads the last axis of an image as a matrix of that size, and transposes it.
Value transposeChannels(Builder &b, Value image, Operand rows, Operand columns) {
  Value matrices = b.reshapeTo(image, b.vector({array::countOf(b, image, 0, 3), rows, columns}));
  return b.reshapeTo(b.transpose(matrices, {0, 2, 1}), b.shape(image));
}

void requireBlock(int64_t block) {
  require(block > 0 && std::in_range<int16_t>(block), "blocksize ", block, " is out of range");
}

} // namespace

Value transposedFilter(Builder &b, Value filter, int64_t groups) {
  if (groups == 1)
    return b.moveAxis(filter, 0, -1);
  Ints sizes = shapeOf(filter).sizes();
  require(groups > 0 && sizes.size() > 1 && sizes[0] % groups == 0, "a filter of ", sizes,
          " does not divide into ", groups, " groups");
  int64_t inputs = sizes[0] / groups;
  Value grouped = b.transpose(b.reshape(filter, {groups, inputs, -1}), {0, 2, 1});
  sizes.erase(sizes.begin());
  sizes[0] *= groups;
  sizes.push_back(inputs);
  return b.reshape(grouped, sizes);
}

Value columnsToImage(Builder &b, Value columns, ArrayRef<int64_t> image,
                     ArrayRef<WindowAxis> axes) {
  // Numbering the pixels from 1 leaves 0 for the padding, whose sums are then dropped.
  Value numbers = b.add(b.range(b.intScalar(product(image))), 1);
  numbers = array::withUnitAxes(b, b.reshape(numbers, image), 1, 1);
  Value targets = b.sub(b.pack(windowTaps(b, padForWindows(b, numbers, axes), axes), 0), 1);
  targets = array::flatten(b, targets);

  Value planes = b.reshapeTo(columns, b.vector({-1, array::countOf(b, targets)}));
  Value sums = array::combineSegments(b, b.transpose(planes, {1, 0}), targets,
                                      b.intScalar(product(image)), array::Combiner::Add);
  Ints block = llvm::map_to_vector<6>(axes, [](const WindowAxis &axis) { return axis.size; });
  Value channels = b.floorDiv(b.dim(columns, 1), b.intScalar(product(block)));
  return b.reshapeTo(b.transpose(sums, {1, 0}),
                     b.vector({b.dim(columns, 0), channels, b.ints(image)}));
}

Value depthToSpace(Builder &b, Value image, int64_t block, bool hasDepthFirst) {
  requireBlock(block);
  Value x = toChannelsLast(b, image);
  if (hasDepthFirst)
    x = transposeChannels(b, x, b.floorDiv(b.dim(x, 3), block * block), block * block);
  return toChannelsFirst(b, b.op<DepthToSpaceOp>(x, {{"block_size", block}}));
}

Value spaceToDepth(Builder &b, Value image, int64_t block, bool hasDepthFirst) {
  requireBlock(block);
  Value x = b.op<SpaceToDepthOp>(toChannelsLast(b, image), {{"block_size", block}});
  if (hasDepthFirst)
    x = transposeChannels(b, x, block * block, b.dim(image, 1));
  return toChannelsFirst(b, x);
}

} // namespace graphkiln::nn
