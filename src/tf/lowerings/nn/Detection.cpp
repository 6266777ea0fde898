#include "builder/array/Axes.h"
#include "builder/array/Sorting.h"
#include "builder/nn/Elementary.h"
#include "builder/nn/Suppression.h"
#include "tf/Lowering.h"

namespace graphkiln::tf {
namespace {

Value optionalInput(const Node &node, size_t index) {
  return index < node.inputs().size() ? node.input(index) : Value();
}

Values nonMaxSuppression(const Node &node, Builder &b) {
  Value threshold = node.op() == "NonMaxSuppression"
                        ? b.scalar(node.floatAttr("iou_threshold", 0.5F), DType::Float32)
                        : node.input(3);
  nn::Suppression limits{node.input(2), threshold, optionalInput(node, 4), optionalInput(node, 5)};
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
/// [batch, classes * perClass], with -inf for the score of an empty place.
Values suppressEachClass(const Node &node, Builder &b, Value perClass) {
  Value boxes = b.transpose(node.input(0), {0, 2, 1, 3});
  Value scores = array::mergeAxes(b, b.transpose(node.input(1), {0, 2, 1}), {2, 1});
  Value classes = b.dim(node.input(1), 2);
  Value classesPerBoxSet = b.floorDiv(classes, b.dim(boxes, 1));
  boxes = array::mergeAxes(b, boxes, {2, 1, 1});
  Value shape = b.vector({b.dim(scores, 0), perClass});
  Values found = b.forLoop(
      b.dim(scores, 0), {b.fill(shape, b.intScalar(0)), b.fill(shape, b.scalarLike(scores, 0))},
      [&](Builder &in, Value row, ArrayRef<Value> tables) -> Values {
        Value ownBoxes = in.gather(boxes, in.floorDiv(row, classesPerBoxSet));
        nn::Selection selection = nn::suppressBoxes(in, ownBoxes, in.gather(scores, row),
                                                    {perClass, node.input(4), node.input(5), {}});
        Value used = in.less(in.range(perClass), selection.count);
        auto stored = [&](Value table, Value list) {
          return in.op<lite::DynamicUpdateSliceOp>(
              {table, in.expandDims(list, 0), in.vector({row, 0})});
        };
        return {stored(tables[0], selection.indices),
                stored(tables[1], in.select(used, selection.scores, -nn::infinity))};
      });
  Value byImage = b.vector({b.dim(node.input(1), 0), b.mul(classes, perClass)});
  return {b.reshapeTo(found[0], byImage), b.reshapeTo(found[1], byImage)};
}

/// Boxes are [batch, n, 1 or classes, 4], and scores [batch, n, classes].
Values combinedSuppression(const Node &node, Builder &b) {
  Value perClass = b.minimum(node.input(2), b.dim(node.input(0), 1));
  Value total = node.input(3);
  if (node.boolAttr("pad_per_class", false))
    total = b.minimum(total, b.mul(node.input(2), b.dim(node.input(1), 2)));
  Values found = suppressEachClass(node, b, perClass);

  SmallVector<Operand> filling{0, 0, 0, b.maximum(b.sub(total, b.dim(found[0], 1)), 0)};
  array::Sorted best =
      array::topK(b, b.pad(found[1], filling, -nn::infinity), total, 1, array::Order::Descending);
  Value valid = b.greater(best.values, -nn::infinity);
  Value classes = b.select(valid, b.floorDiv(best.indices, perClass), 0);
  Value places = b.gather(b.pad(found[0], filling), best.indices, 1, 1);
  Value boxSets = b.dim(node.input(0), 2);
  if (lite::splatOf(boxSets) != 1)
    places = b.add(b.mul(places, boxSets), b.floorMod(classes, boxSets));
  Value boxes = b.gather(array::mergeAxes(b, node.input(0), {1, 2, 1}), places, 1, 1);
  if (node.boolAttr("clip_boxes", true))
    boxes = b.minimum(b.maximum(boxes, 0), 1);
  return {b.select(b.expandDims(valid, 2), boxes, 0), b.select(valid, best.values, 0),
          b.cast(classes, DType::Float32), b.reduce<lite::SumOp>(b.cast(valid, DType::Int32), {1})};
}

const Lowerings detectionLowerings{
    {"NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 "
     "NonMaxSuppressionV5 NonMaxSuppressionWithOverlaps",
     nonMaxSuppression},
    {"CombinedNonMaxSuppression", combinedSuppression},
};

} // namespace
} // namespace graphkiln::tf
