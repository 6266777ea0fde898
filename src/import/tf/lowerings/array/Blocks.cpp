// Ops that move blocks of an image to the batch or the depth, and back.

#include "decompose/array/Padding.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

template <typename Op> Values lowerDepthMove(const Node &node, Builder &b) {
  StringRef format = node.stringAttr("data_format", "NHWC");
  if (format != "NHWC" && format != "NCHW")
    unsupported("the data format ", quote(format), " is not supported");
  int64_t channels = format == "NHWC" ? 3 : 1;
  Value image = b.moveAxis(node.input(0), channels, 3);
  return {b.moveAxis(b.op<Op>(image, {{"block_size", node.intAttr("block_size")}}), 3, channels)};
}

struct Blocks {
  Value input;
  /// The size of a block on each axis after the batch that has one.
  Values sizes;
  /// `[axes, 2]`: the paddings or the crops.
  Value margins;

  int64_t axisCount() const { return std::ssize(sizes); }
  Value innerSizes(Builder &b) const {
    return array::sizesOf(b, input, axisCount() + 1, rankOf(input));
  }
  /// The kernels take one or two spatial axes, followed by the channels.
  bool fitsKernel() const {
    return axisCount() >= 1 && axisCount() <= 2 && rankOf(input) == axisCount() + 2;
  }
  Value marginsOfAllAxes(Builder &b) const {
    return b.pad(margins, {1, rankOf(input) - axisCount() - 1, 0, 0});
  }
};

Blocks blocksOf(const Node &node, Builder &b) {
  Blocks blocks{.input = node.input(0), .sizes = {}, .margins = {}};
  bool isGeneral = node.op().ends_with("ND");
  blocks.sizes = isGeneral ? b.unpack(int32Input(node, b, 1), 0)
                           : Values(2, b.intScalar(node.intAttr("block_size")));
  blocks.margins = int32Input(node, b, isGeneral ? 2 : 1);
  require(blocks.axisCount() < rankOf(blocks.input), "the blocks have too many axes");
  return blocks;
}

Values lowerSpaceToBatch(const Node &node, Builder &b) {
  Blocks blocks = blocksOf(node, b);
  if (blocks.fitsKernel())
    return {
        b.op<SpaceToBatchNdOp>({blocks.input, array::vectorOf(b, blocks.sizes), blocks.margins})};

  // [batch, tiles, block, tiles, block..., inner] -> [block..., batch, tiles..., inner]
  int64_t count = blocks.axisCount();
  Value padded = array::pad(b, blocks.input, blocks.marginsOfAllAxes(b), array::PadMode::Constant);
  Values split{b.dim(padded, 0)};
  Values merged = split;
  Ints order(2 * count + 1, 0);
  for (int64_t i = 0; i < count; ++i) {
    Value tiles = b.floorDiv(b.dim(padded, i + 1), blocks.sizes[i]);
    split.append({tiles, blocks.sizes[i]});
    merged[0] = b.mul(merged[0], blocks.sizes[i]);
    merged.push_back(tiles);
    order[i] = 2 * i + 2;
    order[count + 1 + i] = 2 * i + 1;
  }
  split.push_back(blocks.innerSizes(b));
  merged.push_back(split.back());
  order.append(sequence(2 * count + 1, count + rankOf(padded)));
  Value moved = b.transpose(b.reshapeTo(padded, array::vectorOf(b, split)), order);
  return {b.reshapeTo(moved, array::vectorOf(b, merged))};
}

Values lowerBatchToSpace(const Node &node, Builder &b) {
  Blocks blocks = blocksOf(node, b);
  if (blocks.fitsKernel())
    return {
        b.op<BatchToSpaceNdOp>({blocks.input, array::vectorOf(b, blocks.sizes), blocks.margins})};

  // [block..., batch, tiles..., inner] -> [batch, tiles, block, tiles, block..., inner]
  int64_t count = blocks.axisCount();
  Values merged{b.dim(blocks.input, 0)};
  Ints order{count};
  for (int64_t i = 0; i < count; ++i) {
    merged[0] = b.floorDiv(merged[0], blocks.sizes[i]);
    merged.push_back(b.mul(b.dim(blocks.input, i + 1), blocks.sizes[i]));
    order.append({count + 1 + i, i});
  }
  merged.push_back(blocks.innerSizes(b));
  order.append(sequence(2 * count + 1, count + rankOf(blocks.input)));
  Values split = blocks.sizes;
  split.append({merged[0], array::sizesOf(b, blocks.input, 1, rankOf(blocks.input))});
  Value moved = b.transpose(b.reshapeTo(blocks.input, array::vectorOf(b, split)), order);
  return {array::pad(b, b.reshapeTo(moved, array::vectorOf(b, merged)),
                     b.sub(0, blocks.marginsOfAllAxes(b)), array::PadMode::Constant)};
}

const Lowerings blocksLowerings{
    {"SpaceToDepth", lowerDepthMove<SpaceToDepthOp>, "NHWC or NCHW"},
    {"DepthToSpace", lowerDepthMove<DepthToSpaceOp>, "NHWC or NCHW"},
    {"SpaceToBatch SpaceToBatchND", lowerSpaceToBatch},
    {"BatchToSpace BatchToSpaceND", lowerBatchToSpace},
};

} // namespace
} // namespace graphkiln::tf
