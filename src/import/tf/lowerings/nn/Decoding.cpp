// Reads label sequences from the scores of a speech or text recogniser.

#include "decompose/Scan.h"
#include "import/tf/Lowering.h"
#include "import/tf/lowerings/nn/BeamSearch.h"

namespace graphkiln::tf {
namespace {

/// The indices, the values and the shape of a sparse tensor with the kept labels of each row.
Values keptLabels(Builder &b, Value labels, Value isKept, bool mergesRepeats) {
  if (mergesRepeats) {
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
  return {b.pack({b.gather(found, b.intScalar(0), 1), picked(places)}, 1), picked(labels),
          b.cast(b.vector({b.dim(labels, 0), longest}), DType::Int64)};
}

/// From scores [time, batch, classes] to a sparse tensor of labels, and each path's negated score.
Values greedyPath(const Node &node, Builder &b) {
  Value scores = b.transpose(node.input(0), {1, 0, 2});
  Value labels = b.op<lite::ArgMaxOp>({scores, b.intScalar(2)});
  Value isInside = b.less(b.range(b.dim(scores, 1)), b.expandDims(node.input(1), 1));
  int64_t blank = node.intAttr("blank_index", -1);
  Value blankLabel = blank < 0 ? b.add(b.dim(scores, 2), blank) : b.intScalar(blank);
  Value isKept = b.logicalAnd(isInside, b.notEqual(labels, blankLabel));
  Value best = b.select(isInside, b.reduce<lite::ReduceMaxOp>(scores, 2), 0);
  Values results = keptLabels(b, labels, isKept, node.boolAttr("merge_repeated", false));
  results.push_back(b.op<lite::NegOp>(b.reduce<lite::SumOp>(best, 1, true)));
  return results;
}

/// Likewise for several paths, with their log-probabilities.
Values likeliestPaths(const Node &node, Builder &b) {
  constexpr int64_t widest = 1024;
  int64_t width = node.intAttr("beam_width");
  int64_t count = node.intAttr("top_paths");
  require(count >= 1 && count <= width, "a beam of ", width, " has no ", count, " paths");
  if (width > widest)
    unsupported("a beam is wider than ", widest);
  Value scores = b.transpose(node.input(0), {1, 0, 2});
  Value lengths = node.input(1);
  auto search = [&](Builder &inner, Value index, ArrayRef<Value>) {
    BeamResult found =
        searchBeams(inner, inner.gather(scores, index), inner.gather(lengths, index), width);
    return StepResult{
        {},
        {inner.slice(found.labels, 0, 0, count), inner.slice(found.logProbabilities, 0, 0, count)}};
  };
  Values found = runSteps(b, {b.dim(scores, 0)}, {}, search).outputs;
  Values results(3 * count);
  for (int64_t path = 0; path < count; ++path) {
    Value labels = b.gather(found[0], b.intScalar(path), 1);
    Values parts =
        keptLabels(b, labels, b.greaterEqual(labels, 0), node.boolAttr("merge_repeated", true));
    for (int64_t part = 0; part < 3; ++part)
      results[part * count + path] = parts[part];
  }
  results.push_back(found[1]);
  return results;
}

const Lowerings decodingLowerings{{"CTCGreedyDecoder", greedyPath},
                                  {"CTCBeamSearchDecoder", likeliestPaths, "beams of up to 1,024"}};

} // namespace
} // namespace graphkiln::tf
