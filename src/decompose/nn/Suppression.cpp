#include "decompose/nn/Suppression.h"

#include "decompose/array/Axes.h"
#include "decompose/array/Sorting.h"
#include "decompose/nn/Elementary.h"

namespace graphkiln::nn {
namespace {

using Overlaps = function_ref<Value(Builder &b, Value index)>;

Value isCandidate(Builder &b, Value scores, const Suppression &limits) {
  return b.greater(scores, limits.scoreThreshold ? Operand(limits.scoreThreshold) : -infinity);
}

/// Reads a vector at the selected indices, with zeros for the padding.
Value selectedOf(Builder &b, Value values, const Selection &selection, Value maxCount) {
  Value picked = b.gather(b.pad(values, {0, 1}), selection.indices);
  return b.select(b.less(b.range(maxCount), selection.count), picked, 0);
}

/// The runtime's op picks a box without area again and again, as it does not overlap itself. Such a
/// box overlaps nothing, so one that lies far from all others can stand in for it.
Value withoutFlatBoxes(Builder &b, Value boxes) {
  constexpr double far = 1e30;
  auto row = [&](ArrayRef<double> numbers) {
    return b.constant(Tensor::fromDoubles(DType::Float32, {4}, numbers));
  };
  Values corners = b.split(boxes, 1, 2);
  Value areas = b.reduce<lite::ReduceProdOp>(absolute(b, b.sub(corners[1], corners[0])), 1, true);
  Value numbers = b.cast(array::positionsAlong(b, boxes, 0), DType::Float32);
  Value standIns = b.add(b.mul(numbers, row({0, 1, 0, 1})), row({far, 0, 2 * far, 1}));
  return b.select(b.greater(areas, 0), boxes, standIns);
}

// The runtime's op breaks ties between scores at random, so it is given distinct ranks instead.
// It also drops a box whose overlap equals the threshold, so that is raised by one step.
Selection builtinSuppression(Builder &b, Value boxes, Value scores, const Suppression &limits,
                             float threshold) {
  Value candidates = isCandidate(b, scores, limits);
  Value order =
      array::sort(b, b.select(candidates, scores, -infinity), 0, array::Order::Descending).indices;
  Value count = b.dim(scores, 0);
  Value descending = b.cast(b.sub(count, b.range(count)), DType::Float32);
  Value ranks = b.op<lite::ScatterNdOp>({b.expandDims(order, 1), descending, b.shape(scores)});
  float raised = std::max(std::nextafter(threshold, 1.0F), std::numeric_limits<float>::min());
  Values results = b.ops<lite::NonMaxSuppressionV4Op>(
      {withoutFlatBoxes(b, boxes), b.select(candidates, ranks, 0), limits.maxCount,
       b.scalarLike(scores, raised), b.scalarLike(scores, 0)});
  Selection selection{results[0], {}, results[1]};
  selection.scores = selectedOf(b, scores, selection, limits.maxCount);
  return selection;
}

/// The scores after a box with these overlaps was chosen. Those out of the running are -inf.
Value suppressed(Builder &b, Value scores, Value overlaps, const Suppression &limits) {
  Value hard = b.select(b.greater(overlaps, limits.iouThreshold), -infinity, scores);
  if (!limits.sigma)
    return hard;
  Value decay = b.op<lite::ExpOp>(b.mul(b.mul(overlaps, overlaps), b.div(-0.5, limits.sigma)));
  Value soft = b.mul(scores, decay);
  Value stays = b.logicalAnd(isCandidate(b, scores, limits), isCandidate(b, soft, limits));
  return b.select(b.greater(limits.sigma, 0), b.select(stays, soft, -infinity), hard);
}

/// Chooses one box per step. A last, dummy score keeps the reductions from being empty.
Selection loopSuppression(Builder &b, Value scores, const Suppression &limits,
                          Overlaps overlapsOf) {
  Value running =
      b.pad(b.select(isCandidate(b, scores, limits), scores, -infinity), {0, 1}, -infinity);
  Value size = b.vector({limits.maxCount});
  Values results = b.whileLoop(
      {b.intScalar(0), running, b.fill(size, b.intScalar(0)),
       b.fill(size, b.scalarLike(scores, 0))},
      [&](Builder &in, ArrayRef<Value> state) {
        Value anyLeft = in.greater(in.reduce<lite::ReduceMaxOp>(state[1], {0}), -infinity);
        return in.logicalAnd(in.less(state[0], limits.maxCount), anyLeft);
      },
      [&](Builder &in, ArrayRef<Value> state) -> Values {
        Value best = in.op<lite::ArgMaxOp>({state[1], in.intScalar(0)});
        Value rest = suppressed(in, state[1], in.pad(overlapsOf(in, best), {0, 1}), limits);
        Value slot = in.equal(in.range(limits.maxCount), state[0]);
        return {in.add(state[0], 1),
                in.select(in.equal(array::positionsAlong(in, rest, 0), best), -infinity, rest),
                in.select(slot, best, state[2]),
                in.select(slot, in.gather(state[1], best), state[3])};
      });
  return {results[2], results[3], results[0]};
}

} // namespace

Selection suppressBoxes(Builder &b, Value boxes, Value scores, const Suppression &limits) {
  require(lite::rankOf(boxes) == 2 && lite::rankOf(scores) == 1, "boxes of ", lite::shapeOf(boxes),
          " and scores of ", lite::shapeOf(scores), " are not [n,4] and [n]");
  std::optional<double> threshold = lite::splatOf(limits.iouThreshold);
  bool soft = limits.sigma && lite::splatOf(limits.sigma) != 0;
  if (!soft && threshold && *threshold >= 0 && *threshold < 1)
    return builtinSuppression(b, boxes, scores, limits, static_cast<float>(*threshold));

  Values corners = b.split(boxes, 1, 2);
  Value low = b.minimum(corners[0], corners[1]);
  Value high = b.maximum(corners[0], corners[1]);
  Value areas = b.reduce<lite::ReduceProdOp>(b.sub(high, low), {1});
  return loopSuppression(b, scores, limits, [&](Builder &in, Value index) {
    Value top = in.minimum(high, in.gather(high, index));
    Value sides = in.maximum(in.sub(top, in.maximum(low, in.gather(low, index))), 0);
    Value shared = in.reduce<lite::ReduceProdOp>(sides, {1});
    Value either = in.sub(in.add(areas, in.gather(areas, index)), shared);
    return in.select(in.greater(shared, 0), in.div(shared, either), 0);
  });
}

Selection suppressOverlaps(Builder &b, Value overlaps, Value scores, const Suppression &limits) {
  return loopSuppression(b, scores, limits,
                         [&](Builder &in, Value index) { return in.gather(overlaps, index, 1); });
}

} // namespace graphkiln::nn
