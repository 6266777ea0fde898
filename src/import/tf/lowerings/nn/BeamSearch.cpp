#include "import/tf/lowerings/nn/BeamSearch.h"

#include "decompose/Scan.h"
#include "decompose/array/Axes.h"
#include "decompose/array/Sorting.h"
#include "decompose/nn/Activations.h"
#include "decompose/nn/Elementary.h"

namespace graphkiln::tf {
namespace {

/// The logarithm of 0. It is finite, so that differences stay numbers.
constexpr double impossible = -1e30;

Value logOfSum(Builder &b, Value x, Value y) {
  Value high = b.maximum(x, y);
  Value ratio = b.op<lite::ExpOp>(b.sub(b.minimum(x, y), high));
  return b.add(high, b.op<lite::LogOp>(b.add(ratio, 1)));
}

/// The sequences of labels that are still followed, best first.
struct Beams {
  explicit Beams(ArrayRef<Value> all)
      : labels(all[0]), lengths(all[1]), last(all[2]), shared(all[3]), withBlank(all[4]),
        withLabel(all[5]) {}

  Value labels, lengths, last;
  /// [width, width]: how many labels two have in common at their start.
  Value shared;
  /// The log-probabilities of the paths that end in a blank, and in a label.
  Value withBlank, withLabel;
};

class BeamStep {
public:
  BeamStep(Builder &b, const Beams &beams, Value logs, int64_t width)
      : b(b), beams(beams), logs(logs), width(width), classes(b.sub(b.dim(logs, 0), 1)),
        total(logOfSum(b, beams.withBlank, beams.withLabel)) {}

  Values next() {
    findParents();
    // A beam stays as it is by a blank, by a repeat, or by its parent's growing into it.
    Value isRepeat = b.equal(beams.last, b.gather(beams.last, parent));
    Value before = b.select(isRepeat, b.gather(beams.withBlank, parent), b.gather(total, parent));
    Value withLabel = b.add(logOfSum(b, beams.withLabel, b.select(hasParent, before, impossible)),
                            b.gather(logs, b.maximum(beams.last, 0)));
    Value withBlank = b.add(total, b.gather(logs, classes));
    Value kept = logOfSum(b, withBlank, withLabel);

    Value grown = grownScores();
    grown = b.select(column(mayGrow(kept, grown)), grown, impossible);
    array::Sorted best = array::topK(b, b.concat({kept, array::flatten(b, grown)}, 0), width, 0,
                                     array::Order::Descending);
    Value isKept = b.less(best.indices, width);
    Value offset = b.maximum(b.sub(best.indices, width), 0);
    Value source = b.select(isKept, best.indices, b.floorDiv(offset, classes));
    auto inherited = [&](Value part) { return b.gather(part, source); };

    Value label = b.select(isKept, -1, b.floorMod(offset, classes));
    Value lengths = inherited(beams.lengths);
    Value isEnd = b.equal(b.range(b.dim(beams.labels, 1)), column(lengths));
    Value labels = b.select(isEnd, column(label), inherited(beams.labels));
    Value shared = b.gather(inherited(beams.shared), source, 1);
    Value following = b.gather(labels, shared, 1, 1);
    Value agree = b.logicalAnd(b.equal(following, b.transpose(following, {1, 0})),
                               b.greaterEqual(following, 0));
    return {labels,
            b.add(lengths, b.cast(b.logicalNot(isKept), DType::Int32)),
            b.select(isKept, inherited(beams.last), label),
            b.add(shared, b.cast(agree, DType::Int32)),
            b.select(isKept, b.maximum(inherited(withBlank), impossible), impossible),
            b.maximum(b.select(isKept, inherited(withLabel), best.values), impossible)};
  }

private:
  Value column(Value vector) const { return b.expandDims(vector, 1); }

  /// A parent lacks only the last label.
  void findParents() {
    Value isAlive = b.greater(total, impossible / 2);
    Value isStart = b.logicalAnd(b.equal(beams.shared, beams.lengths),
                                 b.equal(b.sub(column(beams.lengths), 1), beams.lengths));
    isParent = b.logicalAnd(isStart, b.logicalAnd(column(isAlive), isAlive));
    hasParent = b.reduce<lite::ReduceAnyOp>(isParent, 1);
    parent = b.op<lite::ArgMaxOp>({b.cast(isParent, DType::Int32), b.intScalar(1)});
  }

  /// [width, classes]: of each beam with one label more, unless that is a beam already.
  Value grownScores() const {
    Value isRepeat = b.equal(b.range(classes), column(beams.last));
    Value scores = b.add(b.select(isRepeat, column(beams.withBlank), column(total)),
                         b.slice(logs, 0, 0, classes));
    Value taken = b.op<lite::UnsortedSegmentSumOp>(
        {b.cast(isRepeat, DType::Int32), b.select(hasParent, parent, -1), b.intScalar(width)});
    return b.select(b.greater(taken, 0), impossible, scores);
  }

  /// TensorFlow grows the beams in turn, label by label. One that has been pushed out by the time
  /// that its parent comes to it loses its own turn, which may in turn spare later ones.
  Value mayGrow(Value kept, Value grown) const {
    auto count = [](Builder &inner, Value truths, int64_t axis) {
      return inner.reduce<lite::SumOp>(inner.cast(truths, DType::Int32), axis);
    };
    Value numbers = b.range(width);
    Value ofEarlier = count(b, b.greater(grown, b.expandDims(column(kept), 2)), 2);
    ofEarlier = b.select(b.less(numbers, column(parent)), ofEarlier, 0);
    Value bySiblings = b.logicalAnd(b.greater(b.gather(grown, parent), column(kept)),
                                    b.less(b.range(classes), column(beams.last)));
    Value certain = b.add(count(b, b.greater(kept, column(kept)), 1), count(b, bySiblings, 1));
    Value comesLater = b.logicalAnd(hasParent, b.less(parent, numbers));
    return b.whileLoop(
        {b.fill(b.ints(width), b.scalar(1, DType::Bool)), b.scalar(1, DType::Bool)},
        [](Builder &, ArrayRef<Value> state) { return state[1]; },
        [&](Builder &inner, ArrayRef<Value> state) -> Values {
          Value better = inner.reduce<lite::SumOp>(inner.select(state[0], ofEarlier, 0), 1);
          Value isOut = inner.greaterEqual(inner.add(better, certain), width);
          Value grows = inner.logicalNot(inner.logicalAnd(inner.logicalAnd(isOut, comesLater),
                                                          inner.gather(state[0], parent)));
          return {grows, inner.reduce<lite::ReduceAnyOp>(inner.notEqual(grows, state[0]), 0)};
        })[0];
  }

  Builder &b;
  Beams beams;
  Value logs;
  int64_t width;
  /// Without the blank.
  Value classes;
  Value total;
  Value isParent, hasParent, parent;
};

} // namespace

BeamResult searchBeams(Builder &b, Value scores, Value length, int64_t width) {
  Value logs = b.maximum(nn::logSoftmax(b, scores), impossible);
  auto filled = [&](ArrayRef<Operand> sizes, int64_t number) {
    return b.fill(b.vector(sizes), b.intScalar(number));
  };
  Value none = b.fill(b.ints(width), b.scalarLike(scores, impossible));
  Values start{filled({width, b.add(b.dim(scores, 0), 1)}, -1),
               filled({width}, 0),
               filled({width}, -1),
               filled({width, width}, 0),
               b.select(b.equal(b.range(width), 0), 0, none),
               none};
  auto step = [&](Builder &inner, Value time, ArrayRef<Value> state) {
    return StepResult{BeamStep(inner, Beams(state), inner.gather(logs, time), width).next()};
  };
  Beams found(runSteps(b, {length}, start, step).states);
  return {found.labels, logOfSum(b, found.withBlank, found.withLabel)};
}

} // namespace graphkiln::tf
