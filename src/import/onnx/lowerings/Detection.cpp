#include "decompose/nn/Elementary.h"
#include "decompose/nn/Suppression.h"
#include "decompose/nn/Window.h"
#include "import/onnx/lowerings/Common.h"
#include "import/onnx/lowerings/Steps.h"

namespace graphkiln::onnx {
namespace {

using namespace lite;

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
  /// [2, bins * samples]: the neighbours of each sample, and their weights.
  Value indices, weights;
  /// For each bin.
  Value samples;
};

class RoiAligner {
public:
  RoiAligner(const Node &node, Builder &b)
      : bins{node.intAttr("output_height", 1), node.intAttr("output_width", 1)},
        samplingRatio(node.intAttr("sampling_ratio", 0)), scale(node.floatAttr("spatial_scale", 1)),
        takesMaximum(node.choiceAttr<bool>("mode", {{"avg", false}, {"max", true}})),
        isHalfPixel(node.choiceAttr<bool>("coordinate_transformation_mode",
                                          {{"half_pixel", true}, {"output_half_pixel", false}}) &&
                    node.opset() >= 16),
        pixels(array::mergeLeadingAxes(b, imagesOf(node, b), 3)), height(b.dim(node.input(0), 2)),
        width(b.dim(node.input(0), 3)) {
    require(bins[0] > 0 && bins[1] > 0, "the output sizes must be positive");
  }

  Value operator()(Builder &b, Value owner, Value box) const {
    Values edges = b.unpack(b.sub(b.mul(box, scale), isHalfPixel ? 0.5 : 0), 0);
    RoiAxis rows = axisOf(b, edges[1], edges[3], height, bins[0]);
    RoiAxis columns = axisOf(b, edges[0], edges[2], width, bins[1]);
    // These are [2, 2, rows, columns], for the four neighbours of each sample.
    auto down = [&](Value x) { return array::mergeAxes(b, x, {1, 0, 1, 0}); };
    auto across = [&](Value x) { return b.expandDims(x, 1); };
    Value rowStarts = b.mul(b.add(b.mul(owner, height), rows.indices), width);
    Value indices = b.add(down(rowStarts), across(columns.indices));
    Value weights = b.mul(down(rows.weights), across(columns.weights));
    Value terms = b.mul(b.gather(pixels, array::mergeAxes(b, indices, {2, 2})),
                        array::mergeAxes(b, weights, {2, 2, 0}));
    // ONNX takes the largest of the four weighted neighbours, not of their sum.
    Value grid = takesMaximum ? b.reduce<ReduceMaxOp>(terms, {0}) : b.reduce<SumOp>(terms, {0});
    Value cells = b.reshapeTo(
        grid, b.vector({bins[0], rows.samples, bins[1], columns.samples, b.dim(pixels, 1)}));
    return takesMaximum ? b.reduce<ReduceMaxOp>(cells, {1, 3}) : b.reduce<MeanOp>(cells, {1, 3});
  }

private:
  RoiAxis axisOf(Builder &b, Value start, Value end, Value size, int64_t binCount) const {
    Value extent = isHalfPixel ? b.sub(end, start) : b.maximum(b.sub(end, start), 1);
    Value binSize = b.div(extent, binCount);
    Value wanted =
        samplingRatio > 0 ? b.intScalar(samplingRatio) : toInt32(b, b.op<CeilOp>(binSize));
    Value samples = b.maximum(wanted, 1);
    Value steps = b.add(toFloat(b, b.range(b.mul(samples, b.intScalar(binCount)))), 0.5);
    Value positions = b.add(b.mul(steps, b.div(binSize, toFloat(b, samples))), start);

    // A sample within a pixel of the image moves onto its edge, and a farther one counts as 0.
    Value length = toFloat(b, size);
    Value isNear = b.equal(positions, b.minimum(b.maximum(positions, -1), length));
    Value counts = toFloat(b, b.logicalAnd(isNear, b.greater(wanted, 0)));
    Value last = b.sub(length, 1);
    positions = b.minimum(b.maximum(positions, 0), last);
    Value below = b.op<FloorOp>(positions);
    Value fraction = b.sub(positions, below);
    return {toInt32(b, b.pack({below, b.minimum(b.add(below, 1), last)}, 0)),
            b.mul(b.pack({b.sub(1, fraction), fraction}, 0), counts), samples};
  }

  std::array<int64_t, 2> bins;
  int64_t samplingRatio;
  float scale;
  bool takesMaximum;
  bool isHalfPixel;
  /// [images * height * width, channels]
  Value pixels;
  Value height, width;
};

Values roiAlign(const Node &node, Builder &b) {
  RoiAligner aligner(node, b);
  return {poolRegions(b, node.input(1), node.sizesInput(2), aligner)};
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
  // Halves are rounded away from zero.
  corners = b.mul(nn::sign(b, corners), b.op<FloorOp>(b.add(b.op<AbsOp>(corners), 0.5)));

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
