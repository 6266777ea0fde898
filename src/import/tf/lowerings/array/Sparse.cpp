// Ops on sparse tensors, each of which is int64 indices [count, rank], values and a shape.

#include "decompose/array/Indexing.h"
#include "decompose/array/Sorting.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

using array::Combiner;

/// One coordinate of each entry, as int32.
Value coordinate(Builder &b, Value indices, int64_t axis) {
  return b.cast(b.gather(indices, b.intScalar(axis), 1), DType::Int32);
}

/// The position of each entry in the flattened dense tensor, which may exceed 32 bits.
Value densePositions(Builder &b, Value indices, Value shape) {
  Value positions = b.fill(array::sizesOf(b, indices, 0, 1), b.intScalar(0, DType::Int64));
  for (auto [axis, size] : llvm::enumerate(b.unpack(shape, 0))) {
    Value column = b.gather(indices, b.intScalar(static_cast<int64_t>(axis)), 1);
    positions = axis == 0 ? column : b.add(b.mul(positions, size), column);
  }
  return positions;
}

Values lowerSparseToDense(const Node &node, Builder &b) {
  node.ignoreAttrs({"validate_indices"});
  Value shape = int32Input(node, b, 1);
  Value indices = int32Input(node, b, 0);
  Value count = rankOf(indices) == 0 ? b.intScalar(1) : b.dim(indices, 0);
  indices = b.reshapeTo(indices, b.vector({count, b.dim(shape, 0)}));
  Value values = b.broadcastTo(node.input(2), b.vector({count}));
  return {array::scatterNd(b, b.fill(shape, node.input(3)), indices, values, Combiner::Replace)};
}

Values lowerSparseReshape(const Node &node, Builder &b) {
  Value wanted = node.input(2);
  Value total = b.reduce<ReduceProdOp>(node.input(1), 0);
  Value known = b.reduce<ReduceProdOp>(b.select(b.less(wanted, 0), 1, wanted), 0);
  Value shape = b.select(b.less(wanted, 0), b.floorDiv(total, b.maximum(known, 1)), wanted);

  Value positions = densePositions(b, node.input(0), node.input(1));
  return {b.pack(array::unravel(b, positions, b.maximum(shape, 1)), 1), shape};
}

Values lowerSparseReorder(const Node &node, Builder &b) {
  Value positions = densePositions(b, node.input(0), node.input(2));
  Value order = array::sort(b, positions, 0, array::Order::Ascending).indices;
  return {b.gather(node.input(0), order), b.gather(node.input(1), order)};
}

Values lowerSparseSlice(const Node &node, Builder &b) {
  Value start = node.input(3);
  Value shape = b.maximum(b.minimum(node.input(4), b.sub(node.input(2), start)), 0);
  Value moved = b.sub(node.input(0), start);
  Value isInside = b.logicalAnd(b.greaterEqual(moved, 0), b.less(moved, shape));
  Value kept = array::truePositions(b, b.reduce<ReduceAllOp>(isInside, 1));
  return {b.gather(moved, kept), b.gather(node.input(1), kept), shape};
}

Values lowerFillEmptyRows(const Node &node, Builder &b) {
  Value indices = node.input(0);
  Value rows = coordinate(b, indices, 0);
  Value rowCount = b.gather(int32Input(node, b, 2), b.intScalar(0));
  Value isEmpty = b.equal(array::occurrences(b, rows, rowCount), 0);
  Value emptyRows = array::truePositions(b, isEmpty);

  Value isRowAxis = b.cast(b.equal(b.range(b.dim(indices, 1)), 0), DType::Int32);
  Value newIndices = b.cast(b.mul(b.expandDims(emptyRows, 1), isRowAxis), DType::Int64);
  Value newValues = b.fill(b.shape(emptyRows), node.input(3));
  Value order = array::sort(b, b.concat({rows, emptyRows}, 0), 0, array::Order::Ascending).indices;
  Value places = b.slice(array::invertPermutation(b, order), 0, 0, b.dim(rows, 0));
  return {b.gather(b.concat({indices, newIndices}, 0), order),
          b.gather(b.concat({node.input(1), newValues}, 0), order), isEmpty,
          b.cast(places, DType::Int64)};
}

Values lowerSparseDenseAdd(const Node &node, Builder &b) {
  return {array::scatterNd(b, node.input(3), node.input(0), node.input(1), Combiner::Add)};
}

Values lowerSparseReduceSum(const Node &node, Builder &b) {
  int64_t rank = shapeOf(node.input(2))[0].size();
  Ints axes = node.intsInput(3);
  Ints isKept(rank, 1);
  for (int64_t axis : axes)
    isKept[normalizeAxis(axis, rank)] = 0;
  Value mask = b.ints(isKept);
  Value shape = b.select(b.equal(mask, 1), int32Input(node, b, 2), 1);
  Value sums = array::scatterNd(b, b.fill(shape, b.scalarLike(node.input(1), 0)),
                                b.mul(int32Input(node, b, 0), mask), node.input(1), Combiner::Add);
  return {node.boolAttr("keep_dims", false) ? sums : b.squeeze(sums, axes)};
}

Values lowerSparseDenseMatMul(const Node &node, Builder &b) {
  Value dense = node.input(3);
  if (isComplex(dtypeOf(dense)))
    unsupported("complex input is not supported");
  if (node.boolAttr("adjoint_b", false))
    dense = b.transpose(dense, {1, 0});
  int64_t rowAxis = node.boolAttr("adjoint_a", false) ? 1 : 0;
  Value indices = node.input(0);
  Value products =
      b.mul(b.gather(dense, coordinate(b, indices, 1 - rowAxis)), b.expandDims(node.input(1), 1));
  Value rowCount = b.gather(int32Input(node, b, 2), b.intScalar(rowAxis));
  return {array::combineSegments(b, products, coordinate(b, indices, rowAxis), rowCount,
                                 Combiner::Add)};
}

const Lowerings sparseLowerings{
    {"SparseToDense", lowerSparseToDense},
    {"SparseReshape", lowerSparseReshape},
    {"SparseReorder", lowerSparseReorder},
    {"SparseSlice", lowerSparseSlice},
    {"SparseFillEmptyRows", lowerFillEmptyRows},
    {"SparseReduceSum", lowerSparseReduceSum, "constant axes"},
    {"SparseTensorDenseAdd", lowerSparseDenseAdd},
    {"SparseTensorDenseMatMul", lowerSparseDenseMatMul, "real numbers"},
};

} // namespace
} // namespace graphkiln::tf
