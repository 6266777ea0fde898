#include "builder/nn/Resize.h"
#include "builder/nn/Suppression.h"
#include "builder/nn/Window.h"
#include "onnx/lowerings/Common.h"
#include "onnx/lowerings/Steps.h"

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

struct RoiAxis {
  /// [2, bins * samples]: the neighbours of each sample, and their weights.
  Value indices, weights;
  /// For each bin.
  Value samples;
};

class RoiAligner {
public:
  explicit RoiAligner(const Node &node)
      : bins{node.intAttr("output_height", 1), node.intAttr("output_width", 1)},
        samplingRatio(node.intAttr("sampling_ratio", 0)), scale(node.floatAttr("spatial_scale", 1)),
        takesMaximum(node.choiceAttr<bool>("mode", {{"avg", false}, {"max", true}})),
        isHalfPixel(node.choiceAttr<bool>("coordinate_transformation_mode",
                                          {{"half_pixel", true}, {"output_half_pixel", false}}) &&
                    node.opset() >= 16) {
    require(bins[0] > 0 && bins[1] > 0, "the output sizes must be positive");
  }

  /// Pools `image` [height, width, channels] over `box`, which is (left, top, right, bottom).
  Value pool(Builder &b, Value image, Value box) const {
    Values edges = b.unpack(b.sub(b.mul(box, scale), isHalfPixel ? 0.5 : 0), 0);
    RoiAxis rows = axisOf(b, edges[1], edges[3], b.dim(image, 0), bins[0]);
    RoiAxis columns = axisOf(b, edges[0], edges[2], b.dim(image, 1), bins[1]);
    auto interpolate = [&](const RoiAxis &y, const RoiAxis &x) {
      return nn::resample(b, nn::resample(b, image, 0, y.indices, y.weights), 1, x.indices,
                          x.weights);
    };
    Value grid = takesMaximum ? Value() : interpolate(rows, columns);
    // ONNX takes the largest of the four weighted neighbours, not of their sum.
    for (int corner = 0; takesMaximum && corner < 4; ++corner) {
      RoiAxis y = oneNeighbour(b, rows, corner / 2);
      Value term = interpolate(y, oneNeighbour(b, columns, corner % 2));
      grid = grid ? b.maximum(grid, term) : term;
    }
    Value cells = b.reshapeTo(
        grid, b.vector({bins[0], rows.samples, bins[1], columns.samples, b.dim(image, 2)}));
    return takesMaximum ? b.reduce<ReduceMaxOp>(cells, {1, 3}) : b.reduce<MeanOp>(cells, {1, 3});
  }

private:
  static RoiAxis oneNeighbour(Builder &b, const RoiAxis &axis, int which) {
    return {b.slice(axis.indices, 0, which, 1), b.slice(axis.weights, 0, which, 1), axis.samples};
  }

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
};

Values roiAlign(const Node &node, Builder &b) {
  Value boxes = node.input(1);
  requireRank(node.input(0), 4, "the input");
  require(rankOf(boxes) == 2 && shapeOf(boxes)[1] == 4, "the regions must have shape [n,4]");
  Value images = nn::toChannelsLast(b, node.input(0));
  Value owners = node.sizesInput(2);
  RoiAligner aligner(node);
  bool hasOneImage = shapeOf(images)[0] == 1;
  Value onlyImage = hasOneImage ? b.squeeze(images, {0}) : Value();
  auto step = [&](Builder &inner, Value index, ArrayRef<Value>) {
    Value image = hasOneImage ? onlyImage : inner.gather(images, inner.gather(owners, index));
    return StepResult{{}, {aligner.pool(inner, image, inner.gather(boxes, index))}};
  };
  return {nn::toChannelsFirst(b, runSteps(b, {b.dim(boxes, 0)}, {}, step).outputs[0])};
}

const Lowerings detectionLowerings = {
    {"NonMaxSuppression", nonMaxSuppression},
    {"RoiAlign", roiAlign},
};

} // namespace
} // namespace graphkiln::onnx
