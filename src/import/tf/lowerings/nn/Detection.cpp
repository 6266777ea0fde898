#include "decompose/Scan.h"
#include "decompose/array/Sorting.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Suppression.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

Values nonMaxSuppression(const Node &node, Builder &b) {
  Value threshold = node.op() == "NonMaxSuppression"
                        ? b.scalar(node.floatAttr("iou_threshold", 0.5F), DType::Float32)
                        : node.input(3);
  nn::Suppression limits{node.input(2), threshold, node.optionalInput(4), node.optionalInput(5)};
  bool padded = node.boolAttr("pad_to_max_output_size", false);
  // Models ask for all boxes with a huge count, which must not size a tensor.
  if (!padded)
    limits.maxCount = b.minimum(limits.maxCount, b.dim(node.input(1), 0));
  nn::Selection selection = node.op().ends_with("Overlaps")
                                ? nn::suppressOverlaps(b, node.input(0), node.input(1), limits)
                                : nn::suppressBoxes(b, node.input(0), node.input(1), limits);
  auto trimmed = [&](Value list) { return padded ? list : b.slice(list, 0, 0, selection.count); };
  if (limits.sigma)
    return {trimmed(selection.indices), trimmed(selection.scores), selection.count};
  return {trimmed(selection.indices), selection.count};
}

/// Suppresses each class of each image. Gives the indices and the scores as
/// [batch, classes * maxCount], with -inf for the score of an empty place.
Values suppressEachClass(Builder &b, Value boxes, Value scores, const nn::Suppression &limits,
                         bool unrolls) {
  Value perClass = limits.maxCount;
  Value classes = b.dim(scores, 2);
  Value byImage = b.vector({b.dim(scores, 0), b.mul(classes, perClass)});
  boxes = b.transpose(boxes, {0, 2, 1, 3});
  scores = array::mergeAxes(b, b.transpose(scores, {0, 2, 1}), {2, 1});
  Value classesPerBoxSet = b.floorDiv(classes, b.dim(boxes, 1));
  boxes = array::mergeAxes(b, boxes, {2, 1, 1});
  auto step = [&](Builder &in, Value row, ArrayRef<Value>) {
    Value ownBoxes = in.gather(boxes, in.floorDiv(row, classesPerBoxSet));
    nn::Selection selection = nn::suppressBoxes(in, ownBoxes, in.gather(scores, row), limits);
    Value used = in.less(in.range(perClass), selection.count);
    return StepResult{{}, {selection.indices, in.select(used, selection.scores, -nn::infinity)}};
  };
  Values found = runSteps(b, {b.dim(scores, 0), {}, unrolls}, {}, step).outputs;
  return {b.reshapeTo(found[0], byImage), b.reshapeTo(found[1], byImage)};
}

/// The `total` best of all classes: their boxes, scores and classes, padded with zeros, and their
/// count. Boxes are [batch, n, 1 or classes, 4], and scores [batch, n, classes].
Values bestOfAllClasses(Builder &b, Value boxes, Value scores, nn::Suppression limits, Value total,
                        bool unrolls) {
  limits.maxCount = b.minimum(limits.maxCount, b.dim(boxes, 1));
  Values found = suppressEachClass(b, boxes, scores, limits, unrolls);

  SmallVector<Operand> filling{0, 0, 0, b.maximum(b.sub(total, b.dim(found[0], 1)), 0)};
  array::Sorted best =
      array::topK(b, b.pad(found[1], filling, -nn::infinity), total, 1, array::Order::Descending);
  Value valid = b.greater(best.values, -nn::infinity);
  Value classes = b.select(valid, b.floorDiv(best.indices, limits.maxCount), 0);
  // This changes no number, but shows `--labels` that the filling has no classes of its own.
  if (lite::splatOf(filling.back().value) != 0)
    classes = b.minimum(classes, b.sub(b.dim(scores, 2), 1));
  Value places = b.gather(b.pad(found[0], filling), best.indices, 1, 1);
  Value boxSets = b.dim(boxes, 2);
  if (lite::splatOf(boxSets) != 1)
    places = b.add(b.mul(places, boxSets), b.floorMod(classes, boxSets));
  boxes = b.gather(array::mergeAxes(b, boxes, {1, 2, 1}), places, 1, 1);
  return {b.select(b.expandDims(valid, 2), boxes, 0), b.select(valid, best.values, 0),
          b.cast(classes, DType::Float32), b.reduce<lite::SumOp>(b.cast(valid, DType::Int32), {1})};
}

Values combinedSuppression(const Node &node, Builder &b) {
  Value total = node.input(3);
  if (node.boolAttr("pad_per_class", false))
    total = b.minimum(total, b.mul(node.input(2), b.dim(node.input(1), 2)));
  Values best = bestOfAllClasses(b, node.input(0), node.input(1),
                                 {node.input(2), node.input(4), node.input(5), {}}, total,
                                 node.unrollsLoops());
  if (node.boolAttr("clip_boxes", true))
    best[0] = b.minimum(b.maximum(best[0], 0), 1);
  return best;
}

/// The same for one image whose boxes [1, n, 4] compete by their best class. Each box that stays
/// is given `perBox` times, with its best classes in turn.
Values bestOfAllBoxes(Builder &b, Value boxes, Value scores, const nn::Suppression &limits,
                      int64_t perBox) {
  boxes = b.squeeze(boxes, {0});
  scores = b.squeeze(scores, {0});
  nn::Selection kept =
      nn::suppressBoxes(b, boxes, b.reduce<lite::ReduceMaxOp>(scores, {1}), limits);
  array::Sorted best =
      array::topK(b, b.gather(scores, kept.indices), perBox, 1, array::Order::Descending);
  Value valid = b.expandDims(b.less(b.range(limits.maxCount), kept.count), 1);
  auto listed = [&](Value rows, ArrayRef<int64_t> shape) {
    return b.reshape(b.select(valid, rows, 0), shape);
  };
  return {
      listed(b.op<lite::TileOp>({b.gather(boxes, kept.indices), b.ints({1, perBox})}), {1, -1, 4}),
      listed(best.values, {1, -1}), listed(b.cast(best.indices, DType::Float32), {1, -1}),
      b.reshape(kept.count, {1})};
}

/// Corners [1, n, 4], from offsets to anchors [n, 4] that are given as y, x, height and width.
Value decodedBoxes(const Node &node, Builder &b) {
  auto scales = llvm::map_to_vector(ArrayRef{"y_scale", "x_scale", "h_scale", "w_scale"},
                                    [&](StringRef name) { return node.floatAttr(name); });
  Value scaled = b.div(b.slice(node.input(0), 2, 0, 4), b.constant(Tensor::from<float>(4, scales)));
  Values offsets = b.split(scaled, 2, 2);
  Values anchors = b.split(node.input(2), 1, 2);
  Value centres = b.add(b.mul(offsets[0], anchors[1]), anchors[0]);
  Value halves = b.mul(b.op<lite::ExpOp>(offsets[1]), b.mul(anchors[1], 0.5));
  return b.concat({b.sub(centres, halves), b.add(centres, halves)}, 2);
}

/// What the runtime's custom op of this name gives: boxes, classes, scores and their count.
Values postProcess(const Node &node, Builder &b) {
  int64_t classes = node.intAttr("num_classes");
  int64_t total = node.intAttr("max_detections");
  int64_t perBox = node.intAttr("max_classes_per_detection");
  int64_t perClass = std::min(total, node.intAttr("detections_per_class", 100));
  lite::Shape shape = lite::shapeOf(node.input(1));
  require(shape.rank() == 3 && !differ(shape[0], 1), "scores of ", shape, " are not [1,n,classes]");
  int64_t background = shape[2].size() - classes;
  require(perClass > 0 && perBox > 0 && perBox <= classes && (background == 0 || background == 1),
          "its counts do not fit scores of ", shape);
  Value scores = b.slice(node.input(1), 2, background, classes);
  Value boxes = decodedBoxes(node, b);
  // A score that equals the threshold stays.
  float least = node.floatAttr("nms_score_threshold");
  least = std::min(std::nextafter(least, -INFINITY), least - std::numeric_limits<float>::min());
  bool isRegular = node.boolAttr("use_regular_nms", false);
  nn::Suppression limits{b.intScalar(isRegular ? perClass : total),
                         b.scalarLike(scores, node.floatAttr("nms_iou_threshold")),
                         b.scalarLike(scores, least),
                         {}};
  if (isRegular && perBox > 1)
    unsupported("regular suppression leaves the places for further classes undefined");
  Values best = isRegular ? bestOfAllClasses(b, b.expandDims(boxes, 2), scores, limits,
                                             b.intScalar(total), node.unrollsLoops())
                          : bestOfAllBoxes(b, boxes, scores, limits, perBox);
  return {best[0], best[2], best[1], b.cast(best[3], DType::Float32)};
}

const Lowerings detectionLowerings{
    {"NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 "
     "NonMaxSuppressionV5 NonMaxSuppressionWithOverlaps",
     nonMaxSuppression},
    {"CombinedNonMaxSuppression", combinedSuppression},
    {"TFLite_Detection_PostProcess", postProcess, "one image; unused places hold zeros"},
};

} // namespace
} // namespace graphkiln::tf
