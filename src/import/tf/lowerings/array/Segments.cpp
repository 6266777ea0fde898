// Ops that combine or count the elements that share an id.

#include "decompose/array/Indexing.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

using array::Combiner;

/// How many slices each row has, shaped to broadcast against `rows`.
Value segmentSizes(Builder &b, Value ids, Value rows) {
  return array::withUnitAxes(b, array::occurrences(b, ids, b.dim(rows, 0)), 0, rankOf(rows) - 1);
}

/// Turns sums into what an op with `Mean` or `SqrtN` in its name wants.
Value normalizeSums(const Node &node, Builder &b, Value sums, Value ids) {
  bool isMean = node.op().contains("Mean");
  if (!isMean && !node.op().contains("SqrtN"))
    return sums;
  Value sizes = b.cast(b.maximum(segmentSizes(b, ids, sums), 1), dtypeOf(sums));
  return b.div(sums, isMean ? sizes : b.op<SqrtOp>(sizes));
}

template <Combiner combiner> Values lowerUnsortedSegments(const Node &node, Builder &b) {
  return {array::combineSegments(b, node.input(0), node.input(1), int32ScalarInput(node, b, 2),
                                 combiner)};
}

template <Combiner combiner> Values lowerSortedSegments(const Node &node, Builder &b) {
  Value ids = int32Input(node, b, 1);
  Value rows = array::combineSegments(b, node.input(0), ids, countCovering(b, ids), combiner);
  return {normalizeSums(node, b, rows, ids)};
}

// Unlike their unsorted forms these keep infinities, and give 0 for a segment without slices.
template <Combiner combiner> Values lowerSortedExtremes(const Node &node, Builder &b) {
  Value data = node.input(0);
  Value ids = int32Input(node, b, 1);
  Value neutral = combiner == Combiner::Max ? array::lowestScalar(b, dtypeOf(data))
                                            : array::highestScalar(b, dtypeOf(data));
  Value shape = b.vector({countCovering(b, ids), array::sizesOf(b, data, 1, rankOf(data))});
  Value rows = array::scatterRows(b, b.fill(shape, neutral), ids, data, combiner);
  return {b.select(b.greater(segmentSizes(b, ids, rows), 0), rows, 0)};
}

Values lowerSparseSegments(const Node &node, Builder &b) {
  node.ignoreAttrs({"sparse_gradient"});
  Value ids = int32Input(node, b, 2);
  Value count =
      node.op().ends_with("WithNumSegments") ? int32ScalarInput(node, b, 3) : countCovering(b, ids);
  Value slices = b.gather(node.input(0), node.input(1));
  return {
      normalizeSums(node, b, array::combineSegments(b, slices, ids, count, Combiner::Add), ids)};
}

/// A weight for each of `values`, flattened. No weights mean ones, which may show only at run time.
Value binWeights(Builder &b, Value weights, Value values) {
  Value count = array::countOf(b, values);
  Value ones = b.fill(b.vector({count}), b.scalarLike(weights, 1));
  Dim given = shapeOf(weights).elementCount();
  if (given.isStatic())
    return given == 0 ? ones : array::flatten(b, weights);
  return b.slice(b.concat({array::flatten(b, weights), ones}, 0), 0, 0, count);
}

Values lowerBincount(const Node &node, Builder &b) {
  Value values = node.input(0);
  Value size = int32ScalarInput(node, b, 1);
  bool isBinary = node.boolAttr("binary_output", false);
  bool isPerRow = node.op() == "DenseBincount" && rankOf(values) == 2;
  Value bins = b.cast(values, DType::Int32);
  Value shape = b.vector({size});
  Value total = size;
  if (isPerRow) {
    bins = b.add(bins, b.mul(array::positionsAlong(b, values, 0), size));
    shape = b.vector({b.dim(values, 0), size});
    total = b.mul(b.dim(values, 0), size);
  }
  bins = array::flatten(b, b.select(b.less(values, b.cast(size, dtypeOf(values))), bins, -1));
  Value weights = isBinary ? b.fill(b.shape(bins), b.scalarLike(node.input(2), 1))
                           : binWeights(b, node.input(2), values);
  Value sums = array::combineSegments(b, weights, bins, total, Combiner::Add);
  return {b.reshapeTo(isBinary ? b.minimum(sums, 1) : sums, shape)};
}

Values lowerHistogram(const Node &node, Builder &b) {
  Value values = array::flatten(b, node.input(0));
  Values range = b.unpack(b.reshape(node.input(1), {2}), 0);
  Value count = int32ScalarInput(node, b, 2);
  DType wide = isFloat(dtypeOf(values)) ? DType::Float32 : DType::Int64;
  Value offsets = b.cast(b.sub(b.minimum(b.maximum(values, range[0]), range[1]), range[0]), wide);
  Value width = b.cast(b.sub(range[1], range[0]), wide);
  Value bins = b.cast(b.floorDiv(b.mul(offsets, b.cast(count, wide)), width), DType::Int32);
  bins = b.minimum(bins, b.sub(count, 1));
  return {asIndexType(node, b, array::occurrences(b, bins, count), "dtype")};
}

const Lowerings segmentsLowerings{
    {"UnsortedSegmentSum SegmentSumV2", lowerUnsortedSegments<Combiner::Add>},
    {"UnsortedSegmentProd SegmentProdV2", lowerUnsortedSegments<Combiner::Multiply>},
    {"UnsortedSegmentMin", lowerUnsortedSegments<Combiner::Min>},
    {"UnsortedSegmentMax", lowerUnsortedSegments<Combiner::Max>},
    {"SegmentSum SegmentMean", lowerSortedSegments<Combiner::Add>},
    {"SegmentProd", lowerSortedSegments<Combiner::Multiply>},
    {"SegmentMin", lowerSortedExtremes<Combiner::Min>},
    {"SegmentMax", lowerSortedExtremes<Combiner::Max>},
    {"SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN SparseSegmentSumWithNumSegments "
     "SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments",
     lowerSparseSegments},
    {"Bincount DenseBincount", lowerBincount},
    {"HistogramFixedWidth", lowerHistogram, "the edges of the bins are rounded to float32"},
};

} // namespace
} // namespace graphkiln::tf
