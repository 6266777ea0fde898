#include "import/torch/lowerings/math/Decompositions.h"

#include "decompose/Scan.h"
#include "decompose/array/Matrix.h"

namespace graphkiln::torch {
namespace {

/// Row or column `index`, as a matrix.
Value lineAt(Builder &b, Value matrices, Value index, int64_t axis) {
  return b.gather(matrices, b.vector({index}), axis);
}

/// One state for each step: `[..., 1, steps]`.
Value stepRecords(Builder &b, Value matrices, Value steps, DType type) {
  Value batch = array::sizesOf(b, matrices, 0, rankOf(matrices) - 2);
  return b.fill(b.vector({batch, 1, steps}), b.scalar(0, type));
}

/// Exchanges row `own` with the rows `other`, `[..., 1, 1]`.
Value swapRows(Builder &b, Value matrices, Value own, Value other) {
  int64_t axis = rankOf(matrices) - 2;
  Value numbers = b.expandDims(b.range(b.dim(matrices, axis)), 1);
  Value order =
      b.select(b.equal(numbers, own), other, b.select(b.equal(numbers, other), own, numbers));
  return b.gather(matrices, b.squeeze(order, axis + 1), axis, axis);
}

/// `(I - scale v vᵀ) matrices`
Value reflected(Builder &b, Value matrices, Value vector, Value scale) {
  Value overlaps = b.reduce<SumOp>(b.mul(vector, matrices), rankOf(matrices) - 2, true);
  return b.sub(matrices, b.mul(b.mul(vector, scale), overlaps));
}

Value withLeadingOne(Builder &b, Value column, Value place) {
  Value numbers = b.expandDims(b.range(b.dim(column, -2)), 1);
  return b.select(b.greater(numbers, place), column, toFloat(b, b.equal(numbers, place)));
}

} // namespace

Value identityMatrix(Builder &b, Value size) {
  return toFloat(b, b.equal(b.expandDims(b.range(size), 1), b.range(size)));
}

Value withBatchOf(Builder &b, Value matrices, Value other) {
  Value batch = b.fill(b.vector({array::sizesOf(b, other, 0, rankOf(other) - 2), 1, 1}),
                       b.scalarLike(matrices, 1));
  return b.broadcastTo(matrices, b.shape(b.mul(matrices, batch)));
}

LuFactors factorLu(Builder &outer, Value matrices) {
  Value steps = outer.minimum(outer.dim(matrices, -2), outer.dim(matrices, -1));
  int64_t rowAxis = rankOf(matrices) - 2;
  auto step = [&](Builder &b, Value k, ArrayRef<Value> state) {
    Value rows = b.expandDims(b.range(b.dim(matrices, -2)), 1);
    Value columns = b.range(b.dim(matrices, -1));
    Value sizes = b.select(b.less(rows, k), -1, b.op<AbsOp>(lineAt(b, state[0], k, -1)));
    Value best = b.expandDims(b.op<ArgMaxOp>({sizes, b.intScalar(rowAxis)}), rowAxis);
    Value swapped = swapRows(b, state[0], k, best);
    Value pivotRow = lineAt(b, swapped, k, -2);
    Value pivot = lineAt(b, pivotRow, k, -1);
    Value factors = b.div(lineAt(b, swapped, k, -1), b.select(b.equal(pivot, 0), 1, pivot));
    Value rest = b.select(b.equal(columns, k), factors, b.sub(swapped, b.mul(factors, pivotRow)));
    return StepResult{
        {b.select(b.logicalAnd(b.greater(rows, k), b.greaterEqual(columns, k)), rest, swapped),
         b.select(b.equal(b.range(steps), k), b.add(best, 1), state[1])}};
  };
  Values last = {matrices, stepRecords(outer, matrices, steps, DType::Int32)};
  if (shapeOf(matrices).elementCount() != 0)
    last = runSteps(outer, {steps}, last, step).states;
  return {last[0], outer.squeeze(last[1], rowAxis)};
}

Value permutationMatrix(Builder &outer, Value pivots, Value rows) {
  Value records = outer.expandDims(outer.sub(toInt32(outer, pivots), 1), -2);
  Value order = withBatchOf(outer, identityMatrix(outer, rows), records);
  auto step = [&](Builder &b, Value k, ArrayRef<Value> state) {
    return StepResult{{swapRows(b, state[0], k, lineAt(b, records, k, -1))}};
  };
  if (shapeOf(pivots).elementCount() != 0)
    order = runSteps(outer, {outer.dim(pivots, -1)}, order, step).states[0];
  return array::transposeMatrices(outer, order);
}

Reflectors factorQr(Builder &outer, Value matrices) {
  Value steps = outer.minimum(outer.dim(matrices, -2), outer.dim(matrices, -1));
  int64_t rowAxis = rankOf(matrices) - 2;
  auto step = [&](Builder &b, Value k, ArrayRef<Value> state) {
    Value rows = b.expandDims(b.range(b.dim(matrices, -2)), 1);
    Value columns = b.range(b.dim(matrices, -1));
    Value column = lineAt(b, state[0], k, -1);
    Value head = lineAt(b, column, k, -2);
    Value tail =
        b.reduce<SumOp>(b.select(b.greater(rows, k), b.mul(column, column), 0), rowAxis, true);
    Value length = b.op<SqrtOp>(b.add(b.mul(head, head), tail));
    // A column with nothing below its diagonal is left as it is.
    Value isDone = b.equal(tail, 0);
    Value diagonal =
        b.select(isDone, head, b.select(b.less(head, 0), length, nn::negate(b, length)));
    Value scale = b.select(isDone, 0, b.div(b.sub(diagonal, head), diagonal));
    Value vector = withLeadingOne(b, b.select(isDone, 0, b.div(column, b.sub(head, diagonal))), k);
    Value settled =
        b.select(b.greater(rows, k), vector, b.select(b.equal(rows, k), diagonal, column));
    Value others = b.select(b.greater(columns, k), reflected(b, state[0], vector, scale), state[0]);
    return StepResult{{b.select(b.equal(columns, k), settled, others),
                       b.select(b.equal(b.range(steps), k), scale, state[1])}};
  };
  Values last = {matrices, stepRecords(outer, matrices, steps, DType::Float32)};
  if (shapeOf(matrices).elementCount() != 0)
    last = runSteps(outer, {steps}, last, step).states;
  return {last[0], outer.squeeze(last[1], rowAxis)};
}

Value productOfReflectors(Builder &outer, const Reflectors &reflectors) {
  Value product = withBatchOf(outer, identityMatrix(outer, outer.dim(reflectors.packed, -2)),
                              reflectors.packed);
  Value count = outer.dim(reflectors.scales, -1);
  Value scales = outer.expandDims(reflectors.scales, -2);
  auto step = [&](Builder &b, Value index, ArrayRef<Value> state) {
    Value k = b.sub(b.sub(count, 1), index);
    Value vector = withLeadingOne(b, lineAt(b, reflectors.packed, k, -1), k);
    return StepResult{{reflected(b, state[0], vector, lineAt(b, scales, k, -1))}};
  };
  return shapeOf(scales).elementCount() == 0 ? product
                                             : runSteps(outer, {count}, product, step).states[0];
}

} // namespace graphkiln::torch
