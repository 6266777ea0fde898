#include "decompose/Scan.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Sampling.h"
#include "decompose/nn/Suppression.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Value cornersOf(Builder &b, Value centresAndSizes) {
  Values halves = b.split(centresAndSizes, -1, 2);
  Value reach = b.mul(halves[1], 0.5);
  return b.concat({b.sub(halves[0], reach), b.add(halves[0], reach)}, -1);
}

Values nonMaxSuppression(const Node &node, Builder &b) {
  Value scores = node.input(1);
  requireRank(node.input(0), 3, "the boxes");
  requireRank(scores, 3, "the scores");
  Value boxes = node.boolAttr("center_point_box") ? cornersOf(b, node.input(0)) : node.input(0);
  Value wanted = node.hasInput(2) ? saturatedToInt32(b, node.scalarInput(2)) : b.intScalar(0);
  nn::Suppression limits{b.minimum(b.maximum(wanted, 0), b.dim(boxes, 1)),
                         node.hasInput(3) ? node.scalarInput(3) : b.scalar(0, DType::Float32),
                         node.hasInput(4) ? node.scalarInput(4) : Value(),
                         {}};
  Value classes = b.dim(scores, 1);
  Value rows = array::mergeAxes(b, scores, {2, 1});

  // One step for each class of each image appends its rows of (image, class, box).
  auto step = [&](Builder &inner, Value index, ArrayRef<Value> states) {
    Value image = inner.floorDiv(index, classes);
    Value ownBoxes = inner.gather(boxes, image);
    nn::Selection chosen = nn::suppressBoxes(inner, ownBoxes, inner.gather(rows, index), limits);
    Value column = inner.expandDims(inner.slice(chosen.indices, 0, 0, chosen.count), 1);
    Value triples = inner.add(inner.mul(column, inner.ints({0, 0, 1})),
                              inner.vector({image, inner.floorMod(index, classes), 0}));
    return StepResult{{inner.concat({states[0], triples}, 0)}, {}};
  };
  Value nothing = b.constant(Tensor::zeros(DType::Int32, {0, 3}));
  return {toInt64(b, runSteps(b, {b.dim(rows, 0)}, nothing, step).states[0])};
}

/// Gives [rows, columns, channels] for one box (left, top, right, bottom) of image number `owner`.
using RegionPool = function_ref<Value(Builder &b, Value owner, Value box)>;

Value poolRegions(Builder &b, Value boxes, Value owners, RegionPool pool) {
  require(rankOf(boxes) == 2 && shapeOf(boxes)[1] == 4, "each region must have four edges");
  auto step = [&](Builder &inner, Value index, ArrayRef<Value>) {
    Value owner = inner.gather(owners, index);
    return StepResult{{}, {pool(inner, owner, inner.gather(boxes, index))}};
  };
  return nn::toChannelsFirst(b, runSteps(b, {b.dim(boxes, 0)}, {}, step).outputs[0]);
}

Value imagesOf(const Node &node, Builder &b) {
  requireRank(node.input(0), 4, "the input");
  return nn::toChannelsLast(b, node.input(0));
}

struct RoiAxis {
  /// [bins * samples]: where each sample lies, and 1 if it counts or else 0.
  Value positions, counts;
  /// For each bin.
  Value samples;
};

RoiAxis roiAxis(Builder &b, Value start, Value binSize, int64_t bins, int64_t ratio, Value size) {
  Value wanted = ratio > 0 ? b.intScalar(ratio) : toInt32(b, b.op<CeilOp>(binSize));
  Value samples = b.maximum(wanted, 1);
  Value steps = b.add(toFloat(b, b.range(b.mul(samples, b.intScalar(bins)))), 0.5);
  Value positions = b.add(b.mul(steps, b.div(binSize, toFloat(b, samples))), start);
  // A sample within a pixel of the image moves onto its edge, and a farther one counts as 0.
  Value length = toFloat(b, size);
  Value isNear = b.equal(positions, nn::clamp(b, positions, -1, length));
  return {nn::clamp(b, positions, 0, b.sub(length, 1)),
          toFloat(b, b.logicalAnd(isNear, b.greater(wanted, 0))), samples};
}

Values roiAlign(const Node &node, Builder &outer) {
  std::array bins{node.intAttr("output_height", 1), node.intAttr("output_width", 1)};
  require(bins[0] > 0 && bins[1] > 0, "the output sizes must be positive");
  int64_t ratio = node.intAttr("sampling_ratio", 0);
  float scale = node.floatAttr("spatial_scale", 1);
  bool isHalfPixel = node.choiceAttr<bool>("coordinate_transformation_mode",
                                           {{"half_pixel", true}, {"output_half_pixel", false}}) &&
                     node.opset() >= 16;
  bool isMax = node.choiceAttr<bool>("mode", {{"avg", false}, {"max", true}});
  nn::Images images(outer, imagesOf(node, outer));
  auto pool = [&](Builder &b, Value owner, Value box) {
    Values edges = b.unpack(b.sub(b.mul(box, scale), isHalfPixel ? 0.5 : 0), 0);
    auto along = [&](size_t axis) {
      Value extent = b.sub(edges[3 - axis], edges[1 - axis]);
      Value binSize = b.div(isHalfPixel ? extent : b.maximum(extent, 1), bins[axis]);
      return roiAxis(b, edges[1 - axis], binSize, bins[axis], ratio, images.sizes[axis]);
    };
    RoiAxis rows = along(0);
    RoiAxis columns = along(1);
    Value grid = nn::sample(b, images, owner, {b.expandDims(rows.positions, 1), columns.positions},
                            {.outside = nn::Outside::Unreached, .takesMaximum = isMax});
    grid = b.mul(grid, b.expandDims(b.mul(b.expandDims(rows.counts, 1), columns.counts), 2));
    Value cells = b.reshapeTo(
        grid, b.vector({bins[0], rows.samples, bins[1], columns.samples, b.dim(grid, 2)}));
    return isMax ? b.reduce<ReduceMaxOp>(cells, {1, 3}) : b.reduce<MeanOp>(cells, {1, 3});
  };
  return {poolRegions(outer, node.input(1), node.sizesInput(2), pool)};
}

/// [bins, size, 1, 1]: the pixels of each bin, for a region from `first` to `last`.
Value binMembers(Builder &b, Value first, Value last, Value size, int64_t binCount) {
  Value binSize = b.div(b.maximum(b.add(b.sub(last, first), 1), 1), binCount);
  Value bins = b.expandDims(toFloat(b, b.range(b.intScalar(binCount))), 1);
  Value offsets = b.sub(toFloat(b, b.range(size)), first);
  Value hasBegun = b.greaterEqual(offsets, b.op<FloorOp>(b.mul(bins, binSize)));
  Value hasNotEnded = b.less(offsets, b.op<CeilOp>(b.mul(b.add(bins, 1), binSize)));
  return array::withUnitAxes(b, b.logicalAnd(hasBegun, hasNotEnded), 0, 2);
}

Values maxRoiPool(const Node &node, Builder &b) {
  Ints bins = node.intsAttr("pooled_shape");
  require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0, "pooled_shape ", bins,
          " is out of range");
  Value regions = node.input(1);
  Value corners = scaled(b, b.slice(regions, 1, 1, -1), node.floatAttr("spatial_scale", 1));
  corners = nn::roundAwayFromZero(b, corners);

  Value images = imagesOf(node, b);
  auto pool = [&](Builder &inner, Value owner, Value box) {
    Value image = inner.gather(images, owner);
    Values edges = inner.unpack(box, 0);
    Value rows = binMembers(inner, edges[1], edges[3], inner.dim(image, 0), bins[0]);
    Value columns = binMembers(inner, edges[0], edges[2], inner.dim(image, 1), bins[1]);
    constexpr float lowest = std::numeric_limits<float>::lowest();
    for (Value members : {rows, columns})
      image = inner.moveAxis(inner.reduce<ReduceMaxOp>(inner.select(members, image, lowest), {1}),
                             0, 1);
    // An empty bin gives 0.
    return inner.select(inner.equal(image, lowest), 0, image);
  };
  return {poolRegions(b, corners, toInt32(b, b.gather(regions, b.intScalar(0), 1)), pool)};
}

const Lowerings detectionLowerings = {
    {"NonMaxSuppression", nonMaxSuppression},
    {"RoiAlign", roiAlign},
    {"MaxRoiPool", maxRoiPool},
};

} // namespace
} // namespace graphkiln::onnx
