#include "decompose/array/Matrix.h"

#include "decompose/Scan.h"
#include "decompose/array/Axes.h"

namespace graphkiln::array {

using namespace lite;

namespace {

constexpr int64_t largestUnrolledMatrix = 3;

void requireMatrices(Value input) {
  require(rankOf(input) >= 2, "a tensor of shape ", shapeOf(input), " holds no matrices");
}

void requireRealSquare(Value matrices) {
  requireMatrices(matrices);
  Shape shape = shapeOf(matrices);
  require(!differ(shape[-2], shape[-1]), "the matrices of shape ", shape, " are not square");
  if (dtypeOf(matrices) != DType::Float32)
    unsupported("linear algebra on ", dtypeOf(matrices), " is not supported");
}

/// Runs `step` once for each row of the matrices.
Values forEachRow(Builder &b, Value matrices, ArrayRef<Value> initial, Step step) {
  bool isSmall = shapeOf(matrices)[-2].sizeOrDynamic() <= largestUnrolledMatrix;
  return runSteps(b, {.count = b.dim(matrices, -2), .unroll = isSmall}, initial, step).states;
}

/// These two keep the axis, with size 1.
Value rowAt(Builder &b, Value matrices, Value index) {
  return b.gather(matrices, b.vector({index}), rankOf(matrices) - 2);
}
Value columnAt(Builder &b, Value matrices, Value index) {
  return b.gather(matrices, b.vector({index}), rankOf(matrices) - 1);
}

/// `[rows, 1]`.
Value rowNumbers(Builder &b, Value matrices) {
  return b.expandDims(b.range(b.dim(matrices, -2)), 1);
}

Value batchSizes(Builder &b, Value matrices) {
  return sizesOf(b, matrices, 0, rankOf(matrices) - 2);
}

struct Elimination {
  /// The rows after the square part has become diagonal.
  Value rows;
  /// That diagonal, as a column.
  Value pivots;
  /// 1 or -1 for each matrix, by the number of rows swapped, as `[..., 1, 1]`.
  Value parity;
};

/// Gauss-Jordan elimination with partial pivoting, of square matrices with any columns appended.
Elimination eliminate(Builder &b, Value augmented) {
  int64_t rowAxis = rankOf(augmented) - 2;
  Value numbers = rowNumbers(b, augmented);
  auto step = [&](Builder &inner, Value k, ArrayRef<Value> state) {
    Value isPivotRow = inner.equal(numbers, k);
    Value magnitudes =
        inner.select(inner.less(numbers, k), -1, inner.op<AbsOp>(columnAt(inner, state[0], k)));
    Value best = inner.op<ArgMaxOp>({magnitudes, inner.intScalar(rowAxis)});
    best = inner.expandDims(best, rowAxis);
    Value order =
        inner.select(isPivotRow, best, inner.select(inner.equal(numbers, best), k, numbers));
    Value rows = inner.gather(state[0], inner.squeeze(order, rowAxis + 1), rowAxis, rowAxis);

    Value pivotRow = rowAt(inner, rows, k);
    Value pivot = columnAt(inner, pivotRow, k);
    Value isSkipped = inner.logicalOr(isPivotRow, inner.equal(pivot, 0));
    Value factors = inner.select(isSkipped, 0, inner.div(columnAt(inner, rows, k), pivot));
    return StepResult{{inner.sub(rows, inner.mul(factors, pivotRow)),
                       inner.select(isPivotRow, pivot, state[1]),
                       inner.select(inner.equal(best, k), state[2], inner.op<NegOp>(state[2]))}};
  };
  Value one = b.scalarLike(augmented, 1);
  Value pivots = b.fill(b.vector({sizesOf(b, augmented, 0, rowAxis + 1), 1}), one);
  Value parity = b.fill(b.vector({batchSizes(b, augmented), 1, 1}), one);
  Values last = forEachRow(b, augmented, {augmented, pivots, parity}, step);
  return {last[0], last[1], last[2]};
}

Ints matrixAxes(Value matrices) { return {rankOf(matrices) - 2, rankOf(matrices) - 1}; }

Value signedProduct(Builder &b, Value column, Value parity) {
  Ints axes = matrixAxes(column);
  return b.mul(b.reduce<ReduceProdOp>(column, axes), b.squeeze(parity, axes));
}

} // namespace

Value diagonalOffsets(Builder &b, Value matrices) {
  requireMatrices(matrices);
  return b.sub(b.range(b.dim(matrices, -1)), rowNumbers(b, matrices));
}

Value keepDiagonals(Builder &b, Value matrices, Value lowest, Value highest) {
  Value offsets = diagonalOffsets(b, matrices);
  Value kept;
  if (lowest)
    kept = b.greaterEqual(b.cast(offsets, dtypeOf(lowest)), lowest);
  if (highest) {
    Value below = b.lessEqual(b.cast(offsets, dtypeOf(highest)), highest);
    kept = kept ? b.logicalAnd(kept, below) : below;
  }
  return kept ? b.select(kept, matrices, zeroScalar(b, dtypeOf(matrices))) : matrices;
}

Value transposeMatrices(Builder &b, Value matrices) {
  requireMatrices(matrices);
  return b.moveAxis(matrices, rankOf(matrices) - 1, rankOf(matrices) - 2);
}

Value determinant(Builder &b, Value matrices) {
  requireRealSquare(matrices);
  Elimination done = eliminate(b, matrices);
  return signedProduct(b, done.pivots, done.parity);
}

std::pair<Value, Value> logDeterminant(Builder &b, Value matrices) {
  requireRealSquare(matrices);
  Elimination done = eliminate(b, matrices);
  return {signedProduct(b, b.op<SignOp>(done.pivots), done.parity),
          b.reduce<SumOp>(b.op<LogOp>(b.op<AbsOp>(done.pivots)), matrixAxes(matrices))};
}

Value inverse(Builder &b, Value matrices) {
  requireRealSquare(matrices);
  Value identity = b.cast(b.equal(diagonalOffsets(b, matrices), 0), DType::Float32);
  return solve(b, matrices, b.broadcastTo(identity, b.shape(matrices)));
}

Value solve(Builder &b, Value matrices, Value rhs) {
  requireRealSquare(matrices);
  int64_t columnAxis = rankOf(matrices) - 1;
  Elimination done = eliminate(b, b.concat({matrices, rhs}, columnAxis));
  Value scaled = b.slice(done.rows, columnAxis, b.dim(matrices, -1), b.dim(rhs, -1));
  return b.div(scaled, done.pivots);
}

Value solveTriangular(Builder &b, Value matrices, Value rhs, bool lower) {
  requireRealSquare(matrices);
  requireMatrices(rhs);
  Value numbers = rowNumbers(b, matrices);
  Value lastRow = b.sub(b.dim(matrices, -2), 1);
  auto substitute = [&](Builder &inner, Value index, ArrayRef<Value> state) {
    Value k = lower ? index : inner.sub(lastRow, index);
    Value column = columnAt(inner, matrices, k);
    Value solved = inner.div(rowAt(inner, state[0], k), rowAt(inner, column, k));
    Value isPending = lower ? inner.greater(numbers, k) : inner.less(numbers, k);
    Value others = inner.select(inner.equal(numbers, k), solved, state[0]);
    return StepResult{
        {inner.select(isPending, inner.sub(state[0], inner.mul(column, solved)), others)}};
  };
  Value batch = b.fill(b.vector({batchSizes(b, matrices), 1, 1}), b.scalarLike(rhs, 1));
  return forEachRow(b, matrices, b.mul(rhs, batch), substitute)[0];
}

Value cholesky(Builder &b, Value matrices) {
  requireRealSquare(matrices);
  Value rows = rowNumbers(b, matrices);
  Value columns = b.range(b.dim(matrices, -1));
  auto step = [&](Builder &inner, Value k, ArrayRef<Value> state) {
    Value column = columnAt(inner, state[0], k);
    column = inner.div(column, inner.op<SqrtOp>(rowAt(inner, column, k)));
    column = inner.select(inner.less(rows, k), 0, column);
    Value rest = inner.sub(state[0], inner.mul(column, transposeMatrices(inner, column)));
    Value settled = inner.select(inner.equal(columns, k), column, state[0]);
    return StepResult{{inner.select(inner.greater(columns, k), rest, settled)}};
  };
  return forEachRow(b, matrices, matrices, step)[0];
}

} // namespace graphkiln::array
