// Ops that read or write at positions given by another tensor. Negative ones count from the end.

#include "decompose/array/Indexing.h"
#include "decompose/array/Matrix.h"
#include "decompose/array/Sorting.h"
#include "decompose/array/Statistics.h"
#include "decompose/nn/Elementary.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

using array::Combiner;

Value indicesAlong(const Node &node, Builder &b, int64_t axis) {
  return array::wrapNegative(b, node.sizesInput(1), b.dim(node.input(0), axis));
}

Value coordinatesFrom(const Node &node, Builder &b, int64_t firstAxis) {
  Value coordinates = node.sizesInput(1);
  int64_t end = checkedAdd(firstAxis, shapeOf(coordinates)[-1].size());
  require(firstAxis >= 0 && end <= rankOf(node.input(0)), "the indices address ", end,
          " axes of shape ", shapeOf(node.input(0)));
  return array::wrapNegative(b, coordinates, array::sizesOf(b, node.input(0), firstAxis, end));
}

Values gather(const Node &node, Builder &b) {
  int64_t axis = node.axisAttr(rankOf(node.input(0)), 0);
  return {b.gather(node.input(0), indicesAlong(node, b, axis), axis)};
}

Values gatherElements(const Node &node, Builder &b) {
  int64_t axis = node.axisAttr(rankOf(node.input(0)), 0);
  requireRank(node.input(1), rankOf(node.input(0)), "the indices");
  return {array::gatherAlongAxis(b, node.input(0), indicesAlong(node, b, axis), axis)};
}

Values gatherNd(const Node &node, Builder &b) {
  int64_t batchDims = node.intAttr("batch_dims", 0);
  require(batchDims < rankOf(node.input(1)), "batch_dims ", batchDims, " is out of range");
  return {array::gatherNd(b, node.input(0), coordinatesFrom(node, b, batchDims), batchDims)};
}

/// Scatters input 2 into input 0, with the node's `reduction`.
Value reducedScatter(const Node &node, Builder &b,
                     function_ref<Value(Value target, Value updates, Combiner)> scatter) {
  Value target = node.input(0);
  Value updates = node.input(2);
  Value result = scatter(target, updates,
                         node.choiceAttr<Combiner>("reduction", {{"none", Combiner::Replace},
                                                                 {"add", Combiner::Add},
                                                                 {"mean", Combiner::Add},
                                                                 {"mul", Combiner::Multiply},
                                                                 {"min", Combiner::Min},
                                                                 {"max", Combiner::Max}}));
  if (node.stringAttr("reduction", "") != "mean")
    return result;
  if (!isFloat(dtypeOf(target)))
    unsupported("reduction 'mean' is supported only for floats");
  Value ones = nn::filledLike(b, target, 1);
  return b.div(result, scatter(ones, nn::filledLike(b, updates, 1), Combiner::Add));
}

Values scatterElements(const Node &node, Builder &b) {
  int64_t axis = node.axisAttr(rankOf(node.input(0)), 0);
  requireRank(node.input(1), rankOf(node.input(0)), "the indices");
  Value indices = indicesAlong(node, b, axis);
  return {reducedScatter(node, b, [&](Value target, Value updates, Combiner combiner) {
    return array::scatterAlongAxis(b, target, indices, updates, axis, combiner);
  })};
}

Values scatterNd(const Node &node, Builder &b) {
  Value coordinates = coordinatesFrom(node, b, 0);
  return {reducedScatter(node, b, [&](Value target, Value updates, Combiner combiner) {
    return array::scatterNd(b, target, coordinates, updates, combiner);
  })};
}

/// Each position of the cache either keeps its value or reads the update that lands on it.
Values tensorScatter(const Node &node, Builder &b) {
  Value cache = node.input(0);
  Value update = node.input(1);
  int64_t rank = rankOf(cache);
  int64_t axis = node.axisAttr(rank, -2);
  require(axis > 0, "the batch axis cannot be the sequence axis");
  Value starts = node.hasInput(2) ? node.sizesInput(2)
                                  : b.fill(array::sizesOf(b, cache, 0, 1), b.intScalar(0));
  bool isCircular = node.choiceAttr<bool>("mode", {{"linear", false}, {"circular", true}});
  // One sequence whose update cannot wrap round is one block.
  if (shapeOf(cache)[0] == 1 && (!isCircular || shapeOf(update)[axis] == 1)) {
    SmallVector<Operand> corner(rank, 0);
    corner[axis] = isCircular ? b.floorMod(starts, b.dim(cache, axis)) : starts;
    return {b.op<DynamicUpdateSliceOp>({cache, update, b.vector(corner)})};
  }
  Value offsets = b.sub(b.range(b.dim(cache, axis)), b.expandDims(starts, 1));
  if (isCircular)
    offsets = b.floorMod(offsets, b.dim(cache, axis));
  Value nearest = b.minimum(b.maximum(offsets, 0), b.sub(b.dim(update, axis), 1));
  Ints groups(rank, 0);
  groups[0] = groups[axis] = 1;
  Value isWritten = array::mergeAxes(b, b.equal(offsets, nearest), groups);
  return {b.select(isWritten, b.gather(update, nearest, axis, 1), cache)};
}

Values oneHot(const Node &node, Builder &b) {
  Value depth = toInt32(b, node.scalarInput(1));
  Value indices = array::wrapNegative(b, saturatedToInt32(b, node.input(0)), depth);
  Values offAndOn = elementsOfVector(b, node.input(2));
  require(offAndOn.size() == 2, "it needs two values, not ", offAndOn.size());
  return {b.op<OneHotOp>({indices, depth, offAndOn[1], offAndOn[0]},
                         {{"axis", node.axisAttr(rankOf(indices) + 1, -1)}})};
}

Values compress(const Node &node, Builder &b) {
  Value x = node.hasAttr("axis") ? node.input(0) : array::flatten(b, node.input(0));
  return {b.gather(x, array::truePositions(b, node.input(1)), node.axisAttr(rankOf(x), 0))};
}

Values nonZero(const Node &node, Builder &b) {
  Value mask = b.cast(node.input(0), DType::Bool);
  return {b.transpose(b.op<WhereOp>(rankOf(mask) == 0 ? b.reshape(mask, 1) : mask), {1, 0})};
}

Values trilu(const Node &node, Builder &b) {
  Value k = node.hasInput(1) ? saturatedToInt32(b, node.scalarInput(1)) : b.intScalar(0);
  bool isUpper = node.boolAttr("upper", true);
  return {array::keepDiagonals(b, node.input(0), isUpper ? k : Value(), isUpper ? Value() : k)};
}

Values topK(const Node &node, Builder &b) {
  // Results that need not be sorted may be.
  node.ignoreAttrs({"sorted"});
  Value x = node.input(0);
  Value count =
      node.opset() >= 10 ? toInt32(b, node.scalarInput(1)) : b.intScalar(node.intAttr("k"));
  auto order = node.boolAttr("largest", true) ? array::Order::Descending : array::Order::Ascending;
  array::Sorted best = array::topK(b, x, count, node.axisAttr(rankOf(x), -1), order);
  return {best.values, toInt64(b, best.indices)};
}

Values unique(const Node &node, Builder &b) {
  Value x = node.input(0);
  if (node.hasAttr("axis") && rankOf(x) > 1)
    unsupported("unique slices along an axis are not supported");
  array::Distinct found = array::distinct(b, array::flatten(b, x));
  if (node.boolAttr("sorted", true))
    found = array::inAscendingOrder(b, found);
  return {found.values, toInt64(b, found.firstIndices), toInt64(b, found.inverse),
          toInt64(b, found.counts)};
}

const Lowerings indexingLowerings = {
    {"Gather", gather, "", OnQuantized::KeepScale},
    {"GatherElements", gatherElements},
    {"GatherND com.microsoft.GatherND", gatherNd},
    {"Scatter ScatterElements", scatterElements, "`mean` only for floats."},
    {"ScatterND", scatterNd, "`mean` only for floats."},
    {"TensorScatter", tensorScatter},
    {"OneHot", oneHot},
    {"Compress", compress},
    {"NonZero", nonZero},
    {"Trilu com.microsoft.Trilu", trilu},
    {"TopK", topK},
    {"Unique", unique, "Of elements, not of slices."},
};

} // namespace
} // namespace graphkiln::onnx
