// Ops that rank, search or compare the elements of a tensor.

#include "decompose/array/Indexing.h"
#include "decompose/array/Sorting.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

using array::Order;

Values lowerTopK(const Node &node, Builder &b) {
  node.ignoreAttrs({"sorted"});
  Value count = node.op() == "TopK" ? b.intScalar(node.intAttr("k")) : int32ScalarInput(node, b, 1);
  array::Sorted top = array::topK(b, node.input(0), count, -1, Order::Descending);
  return {top.values, asIndexType(node, b, top.indices, "index_type")};
}

Values lowerNthElement(const Node &node, Builder &b) {
  Value input = node.input(0);
  Value position = int32ScalarInput(node, b, 1);
  Order order = node.boolAttr("reverse", false) ? Order::Descending : Order::Ascending;
  Value first = array::topK(b, input, b.add(position, 1), -1, order).values;
  return {b.gather(first, position, rankOf(input) - 1)};
}

// Ties count as inside. A target out of range, or a prediction that is not finite, gives false.
Values lowerInTopK(const Node &node, Builder &b) {
  Value predictions = node.input(0);
  Value targets = node.input(1);
  Value k = node.op() == "InTopK" ? b.intScalar(node.intAttr("k")) : int32ScalarInput(node, b, 2);
  Value lastClass = b.cast(b.sub(b.dim(predictions, 1), 1), dtypeOf(targets));
  Value classes = b.maximum(b.minimum(targets, lastClass), 0);
  Value own = b.gather(predictions, b.expandDims(classes, 1), 1, 1);
  Value better = b.reduce<SumOp>(b.cast(b.greater(predictions, own), DType::Int32), 1);
  Value isFinite = b.less(b.op<AbsOp>(predictions), array::highestScalar(b, dtypeOf(predictions)));
  Value isValid = b.logicalAnd(b.equal(classes, targets), b.reduce<ReduceAllOp>(isFinite, 1));
  return {b.logicalAnd(b.less(better, k), isValid)};
}

Values lowerUnique(const Node &node, Builder &b) {
  if (rankOf(node.input(0)) != 1)
    unsupported("only the elements of a vector can be made unique");
  array::Distinct found = array::distinct(b, node.input(0));
  return {found.values, asIndexType(node, b, found.inverse, "out_idx"),
          asIndexType(node, b, found.counts, "out_idx")};
}

Values lowerListDiff(const Node &node, Builder &b) {
  Value list = node.input(0);
  Value matches = b.cast(b.equal(b.expandDims(list, 1), node.input(1)), DType::Int32);
  Value kept = array::truePositions(b, b.equal(b.reduce<SumOp>(matches, 1), 0));
  return {b.gather(list, kept), asIndexType(node, b, kept, "out_idx")};
}

Values lowerBound(const Node &node, Builder &b) {
  Value counts = array::searchSorted(b, node.input(0), node.input(1), node.op() == "UpperBound");
  return {asIndexType(node, b, counts, "out_type")};
}

Values lowerBucketize(const Node &node, Builder &b) {
  Value input = node.input(0);
  std::vector<float> boundaries = node.floatsAttr("boundaries");
  require(llvm::is_sorted(boundaries), "the boundaries are not in order");
  if (boundaries.empty())
    return {b.fill(b.shape(input), b.intScalar(0))};
  mlir::Attribute listed = mlir::DenseF32ArrayAttr::get(b.context(), boundaries);
  return {b.op<BucketizeOp>(input, {{"boundaries", listed}})};
}

const Lowerings searchingLowerings{
    {"TopK TopKV2", lowerTopK},
    {"NthElement", lowerNthElement},
    {"InTopK InTopKV2", lowerInTopK},
    {"Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2", lowerUnique, "vectors"},
    {"ListDiff", lowerListDiff},
    {"LowerBound UpperBound", lowerBound},
    {"Bucketize", lowerBucketize},
};

} // namespace
} // namespace graphkiln::tf
