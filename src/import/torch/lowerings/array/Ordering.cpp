// Ops that sort, search or count. Of equal elements, the first comes first.

#include "decompose/array/Cumulative.h"
#include "decompose/array/Indexing.h"
#include "decompose/array/Statistics.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

using array::Order;

Value sortable(const Node &node, Builder &b) { return withAnAxis(b, asNumbers(b, node.self())); }

Values sort(const Node &node, Builder &b) {
  node.ignoreAttrs({"stable"});
  Value x = sortable(node, b);
  array::Sorted sorted =
      array::sort(b, x, node.axis(x, "dim", node.op() == "msort" ? 0 : -1),
                  node.boolAttr("descending") ? Order::Descending : Order::Ascending);
  return node.op() == "argsort" ? Values{sorted.indices} : Values{sorted.values, sorted.indices};
}

Values topK(const Node &node, Builder &b) {
  // Results that need not be sorted may be.
  node.ignoreAttrs({"sorted"});
  Value x = sortable(node, b);
  array::Sorted best =
      array::topK(b, x, node.size("k"), node.axis(x, "dim", -1),
                  node.boolAttr("largest", true) ? Order::Descending : Order::Ascending);
  return {best.values, best.indices};
}

/// `x` and `positions` at `places`, which have size 1 along the axis.
Values picked(const Node &node, Builder &b, Value x, Value positions, Value places, int64_t axis) {
  positions = array::gatherAlongAxis(b, positions, places, axis);
  Values results{array::gatherAlongAxis(b, x, positions, axis), positions};
  for (Value &result : results)
    result = node.boolAttr("keepdim") ? result : b.squeeze(result, axis);
  return results;
}

Values kthValue(const Node &node, Builder &b) {
  Value x = sortable(node, b);
  int64_t axis = node.axis(x, "dim", -1);
  Value places = b.fill(b.shape(b.slice(x, axis, 0, 1)), b.sub(node.size("k"), 1));
  return picked(node, b, x, array::sort(b, x, axis, Order::Ascending).indices, places, axis);
}

/// The lower of two middle elements. `median` gives the first NaN, and `nanmedian` leaves them out.
Values median(const Node &node, Builder &b) {
  Value x = node.has("dim") ? sortable(node, b) : array::flatten(b, sortable(node, b));
  int64_t axis = node.axis(x, "dim", 0);
  Value isNan = nn::isNan(b, x);
  Value keys = isFloat(dtypeOf(x)) ? b.select(isNan, -infinity, x) : x;
  Value nans = b.reduce<SumOp>(toInt32(b, isNan), axis, true);
  Value last = b.sub(b.dim(x, axis), 1);
  Value places = b.minimum(b.add(nans, b.floorDiv(b.maximum(b.sub(last, nans), 0), 2)), last);
  Values results =
      picked(node, b, x, array::sort(b, keys, axis, Order::Ascending).indices, places, axis);
  if (node.op() == "nanmedian" || !isFloat(dtypeOf(x)))
    return results;
  Value first = b.expandDims(b.op<ArgMaxOp>({toInt32(b, isNan), b.intScalar(axis)}), axis);
  Value hasNan = b.reshapeTo(b.greater(nans, 0), b.shape(results[0]));
  return {b.select(hasNan, nn::notANumber, results[0]),
          b.select(hasNan, b.reshapeTo(first, b.shape(hasNan)), results[1])};
}

Values histogram(const Node &node, Builder &b) {
  Value x = array::flatten(b, node.self());
  Value count = node.size("bins", 100);
  Value low = b.scalarLike(x, node.number("min", 0));
  Value high = b.scalarLike(x, node.number("max", 0));
  if (splatOf(low) == splatOf(high)) {
    low = b.reduce<ReduceMinOp>(x, 0);
    high = b.reduce<ReduceMaxOp>(x, 0);
  }
  Value margin = toFloat(b, b.equal(low, high));
  low = b.sub(low, margin);
  high = b.add(high, margin);
  Value bins = toInt32(b, b.div(b.mul(b.sub(x, low), toFloat(b, count)), b.sub(high, low)));
  Value isInside = b.logicalAnd(b.greaterEqual(x, low), b.lessEqual(x, high));
  return {array::occurrences(b, b.select(isInside, b.minimum(bins, b.sub(count, 1)), -1), count)};
}

Values searchSorted(const Node &node, Builder &b) {
  node.ignoreAttrs({"out_int32"});
  size_t boundaries = node.op() == "bucketize" ? 1 : 0;
  Value sorted = node.input(boundaries, commonType(node));
  Value values = node.input(1 - boundaries, commonType(node));
  if (Value sorter = node.optional("sorter"))
    sorted = array::gatherAlongAxis(b, sorted, sorter, -1);
  bool isRight = node.choiceAttr<bool>("side", {{"left", false}, {"right", true}});
  isRight = node.boolAttr("right") || isRight;
  int64_t batch = rankOf(sorted) - 1;
  require(batch >= 0 && (batch == 0 || rankOf(values) == batch + 1), "the ranks do not fit");
  if (shapeOf(sorted)[-1] == 0)
    return {b.fill(b.shape(values), b.intScalar(0))};
  Value rows = array::mergeAxes(b, sorted, {batch, 1});
  Value counts = array::searchSorted(
      b, rows, array::mergeAxes(b, values, {batch, rankOf(values) - batch}), isRight);
  return {b.reshapeTo(counts, b.shape(values))};
}

Values unique(const Node &node, Builder &b) {
  node.ignoreAttrs({"sorted", "return_inverse", "return_counts"});
  Value x = asNumbers(b, node.self());
  array::Distinct found = array::inAscendingOrder(b, array::distinct(b, array::flatten(b, x)));
  return {found.values, b.reshapeTo(found.inverse, b.shape(x)), found.counts};
}

Values uniqueConsecutive(const Node &node, Builder &b) {
  node.ignoreAttrs({"return_inverse", "return_counts"});
  Value x = node.has("dim") ? withAnAxis(b, node.self()) : array::flatten(b, node.self());
  int64_t axis = node.axis(x, "dim", 0);
  Value places = b.range(b.dim(x, axis));
  Ints others = sequence(0, rankOf(x));
  llvm::erase(others, axis);
  Value changes = b.notEqual(x, b.gather(x, b.maximum(b.sub(places, 1), 0), axis));
  Value starts = b.logicalOr(b.reduce<ReduceAnyOp>(changes, others), b.equal(places, 0));
  Value inverse = b.sub(array::cumulative(b, toInt32(b, starts), 0, array::Accumulation::Sum), 1);
  Value firsts = array::truePositions(b, starts);
  return {b.gather(x, firsts, axis),
          node.has("dim") ? inverse : b.reshapeTo(inverse, b.shape(node.self())),
          array::occurrences(b, inverse, b.dim(firsts, 0))};
}

const Lowerings orderingLowerings = {
    {"sort argsort msort", sort},
    {"topk", topK},
    {"kthvalue", kthValue},
    {"median nanmedian", median},
    {"searchsorted bucketize", searchSorted},
    {"histc", histogram},
    {"_unique _unique2", unique},
    {"unique_consecutive", uniqueConsecutive},
};

} // namespace
} // namespace graphkiln::torch
