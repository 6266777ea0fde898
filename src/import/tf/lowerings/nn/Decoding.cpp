// Reads label sequences from the scores of a speech or text recogniser.

#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

/// From scores [time, batch, classes] to a sparse tensor of labels, and each path's negated score.
Values greedyPath(const Node &node, Builder &b) {
  Value scores = b.transpose(node.input(0), {1, 0, 2});
  Value labels = b.op<lite::ArgMaxOp>({scores, b.intScalar(2)});
  Value isInside = b.less(b.range(b.dim(scores, 1)), b.expandDims(node.input(1), 1));
  int64_t blank = node.intAttr("blank_index", -1);
  Value blankLabel = blank < 0 ? b.add(b.dim(scores, 2), blank) : b.intScalar(blank);
  Value isKept = b.logicalAnd(isInside, b.notEqual(labels, blankLabel));
  if (node.boolAttr("merge_repeated", false)) {
    Value previous = b.slice(b.pad(labels, {0, 0, 1, 0}, -1), 1, 0, b.dim(labels, 1));
    isKept = b.logicalAnd(isKept, b.notEqual(labels, previous));
  }

  Value kept = b.cast(isKept, DType::Int32);
  Value places = b.op<lite::CumsumOp>({kept, b.intScalar(1)}, {{"exclusive", true}});
  Value found = b.op<lite::WhereOp>(isKept);
  auto picked = [&](Value table) {
    return b.cast(b.op<lite::GatherNdOp>({table, found}), DType::Int64);
  };
  Value longest = b.reduce<lite::ReduceMaxOp>(b.reduce<lite::SumOp>(kept, 1), 0);
  Value best = b.select(isInside, b.reduce<lite::ReduceMaxOp>(scores, 2), 0);
  return {b.pack({b.gather(found, b.intScalar(0), 1), picked(places)}, 1), picked(labels),
          b.cast(b.vector({b.dim(scores, 0), longest}), DType::Int64),
          b.op<lite::NegOp>(b.reduce<lite::SumOp>(best, 1, true))};
}

const Lowerings decodingLowerings{{"CTCGreedyDecoder", greedyPath}};

} // namespace
} // namespace graphkiln::tf
