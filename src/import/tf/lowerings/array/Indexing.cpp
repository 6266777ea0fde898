// Ops that read or write at positions given by another tensor.

#include "decompose/array/Indexing.h"
#include "import/tf/lowerings/array/Operands.h"
#include "support/Limits.h"

namespace graphkiln::tf {
namespace {

using array::Combiner;

void requireStrictIndices(const Node &node) {
  if (node.stringAttr("bad_indices_policy", "") == "IGNORE")
    unsupported("bad_indices_policy IGNORE is not supported");
}

Values lowerGather(const Node &node, Builder &b) {
  node.ignoreAttrs({"validate_indices"});
  return {b.gather(node.input(0), node.input(1))};
}

Values lowerGatherV2(const Node &node, Builder &b) {
  Value indices = node.input(1);
  int64_t batchDims = node.intAttr("batch_dims", 0);
  if (batchDims < 0)
    batchDims += rankOf(indices);
  return {b.gather(node.input(0), indices, node.intInput(2), batchDims)};
}

Values lowerGatherNd(const Node &node, Builder &b) {
  requireStrictIndices(node);
  return {array::gatherNd(b, node.input(0), node.input(1))};
}

Values lowerOneHot(const Node &node, Builder &b) {
  return {
      b.op<OneHotOp>({node.input(0), int32ScalarInput(node, b, 1), node.input(2), node.input(3)},
                     {{"axis", node.intAttr("axis", -1)}})};
}

/// TensorFlow reads a vector of indices as so many coordinates of length 1.
Value coordinatesInput(const Node &node, Builder &b, size_t index) {
  requireStrictIndices(node);
  Value indices = int32Input(node, b, index);
  return rankOf(indices) == 1 ? b.expandDims(indices, 1) : indices;
}

Values lowerScatterNd(const Node &node, Builder &b) {
  return {b.op<ScatterNdOp>({coordinatesInput(node, b, 0), node.input(1), int32Input(node, b, 2)})};
}

/// Subtracting is adding the negated updates.
Value updatesInput(const Node &node, Builder &b) {
  return node.op().ends_with("Sub") ? b.sub(0, node.input(2)) : node.input(2);
}

template <Combiner combiner> Values lowerTensorScatter(const Node &node, Builder &b) {
  return {array::scatterNd(b, node.input(0), coordinatesInput(node, b, 1), updatesInput(node, b),
                           combiner)};
}

template <Combiner combiner> Values lowerInplace(const Node &node, Builder &b) {
  Value target = node.input(0);
  Value rows = b.floorMod(int32Input(node, b, 1), b.maximum(b.dim(target, 0), 1));
  return {array::scatterRows(b, target, rows, updatesInput(node, b), combiner)};
}

Values lowerDynamicPartition(const Node &node, Builder &b) {
  int64_t count = node.intAttr("num_partitions");
  require(count > 0 && count <= limits::results, "num_partitions cannot be ", count,
          "; the limit is ", limits::results);
  Value slices = array::mergeLeadingAxes(b, node.input(0), rankOf(node.input(1)));
  Value partitions = array::flatten(b, node.input(1));
  Values parts;
  for (int64_t i = 0; i < count; ++i)
    parts.push_back(b.gather(slices, array::truePositions(b, b.equal(partitions, i))));
  return parts;
}

Values lowerDynamicStitch(const Node &node, Builder &b) {
  size_t count = node.inputCount() / 2;
  require(count > 0, "there is nothing to stitch");
  Values indexParts;
  Values dataParts;
  for (size_t i = 0; i < count; ++i) {
    indexParts.push_back(array::flatten(b, node.input(i)));
    dataParts.push_back(array::mergeLeadingAxes(b, node.input(count + i), rankOf(node.input(i))));
  }
  Value rows = b.concat(indexParts, 0);
  Value data = b.concat(dataParts, 0);
  Value shape = b.vector({countCovering(b, rows), array::sizesOf(b, data, 1, rankOf(data))});
  Value blank = b.fill(shape, array::zeroScalar(b, dtypeOf(data)));
  return {array::scatterRows(b, blank, rows, data, Combiner::Replace)};
}

Values lowerInvertPermutation(const Node &node, Builder &b) {
  return {b.cast(array::invertPermutation(b, node.input(0)), dtypeOf(node.input(0)))};
}

const Lowerings indexingLowerings{
    {"Gather", lowerGather},
    {"GatherV2", lowerGatherV2, "constant axis"},
    {"GatherNd", lowerGatherNd},
    {"OneHot", lowerOneHot},
    {"Where", asOp<WhereOp>},
    {"ScatterNd", lowerScatterNd},
    {"TensorScatterUpdate", lowerTensorScatter<Combiner::Replace>},
    {"TensorScatterAdd TensorScatterSub ScatterNdNonAliasingAdd",
     lowerTensorScatter<Combiner::Add>},
    {"TensorScatterMin", lowerTensorScatter<Combiner::Min>},
    {"TensorScatterMax", lowerTensorScatter<Combiner::Max>},
    {"InplaceUpdate", lowerInplace<Combiner::Replace>},
    {"InplaceAdd InplaceSub", lowerInplace<Combiner::Add>},
    {"DynamicPartition", lowerDynamicPartition},
    {"DynamicStitch ParallelDynamicStitch", lowerDynamicStitch},
    {"InvertPermutation", lowerInvertPermutation},
};

} // namespace
} // namespace graphkiln::tf
