#include "decompose/Scan.h"
#include "decompose/nn/Regions.h"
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

Values roiAlign(const Node &node, Builder &b) {
  nn::Regions regions{node.input(1),
                      node.sizesInput(2),
                      node.floatAttr("spatial_scale", 1),
                      {node.intAttr("output_height", 1), node.intAttr("output_width", 1)}};
  int64_t ratio = node.intAttr("sampling_ratio", 0);
  bool isHalfPixel = node.choiceAttr<bool>("coordinate_transformation_mode",
                                           {{"half_pixel", true}, {"output_half_pixel", false}}) &&
                     node.opset() >= 16;
  bool isMax = node.choiceAttr<bool>("mode", {{"avg", false}, {"max", true}});
  return {nn::roiAlign(b, node.input(0), regions, {ratio, isHalfPixel, isMax})};
}

Values maxRoiPool(const Node &node, Builder &b) {
  return {nn::maxRoiPool(b, node.input(0),
                         nn::regionsInRows(b, node.input(1), node.floatAttr("spatial_scale", 1),
                                           node.intsAttr("pooled_shape")))};
}

const Lowerings detectionLowerings = {
    {"NonMaxSuppression", nonMaxSuppression},
    {"RoiAlign", roiAlign},
    {"MaxRoiPool", maxRoiPool},
};

} // namespace
} // namespace graphkiln::onnx
