// Factorisations. For the processor, JAX writes them as calls to LAPACK.

#include "decompose/Scan.h"
#include "decompose/array/Matrix.h"
#include "decompose/nn/Products.h"
#include "import/stablehlo/lowerings/Common.h"

namespace graphkiln::stablehlo {
namespace {

using array::transposeMatrices;

Value matricesIn(const Node &node, size_t index) {
  require(node.array(index).rank() >= 2, "input ", index, " holds no matrices");
  if (node.array(index).type() != DType::Float32)
    unsupported("linear algebra on ", node.array(index).type(), " is not supported");
  return node.input(index);
}

Value noFailures(Builder &b, Value matrices) {
  return b.fill(array::sizesOf(b, matrices, 0, rankOf(matrices) - 2), b.intScalar(0));
}

Arrays choleskyFactor(const Node &node, Builder &b) {
  bool isLapack = node.op() != "cholesky";
  bool isLower = isLapack ? node.intAttr("uplo") == 'L' : node.boolAttr("lower");
  auto oriented = [&](Value x) { return isLower ? x : transposeMatrices(b, x); };
  Value matrices = oriented(matricesIn(node, 0));
  Value factor = array::cholesky(b, matrices);
  if (!isLapack)
    return {oriented(factor)};
  Value diagonal = b.select(b.equal(array::diagonalOffsets(b, factor), 0), factor, 1);
  Value isDefinite =
      b.reduce<lite::ReduceAllOp>(b.greater(diagonal, 0), {rankOf(factor) - 2, rankOf(factor) - 1});
  // LAPACK leaves the other triangle as it was.
  factor = b.select(b.greater(array::diagonalOffsets(b, factor), 0), matrices, factor);
  return {oriented(factor), b.cast(b.logicalNot(isDefinite), DType::Int32)};
}

Arrays triangularSolve(const Node &node, Builder &b) {
  bool isLapack = node.op() != "triangular_solve";
  bool isLeft = isLapack ? node.intAttr("side") == 'L' : node.boolAttr("left_side");
  bool isLower = isLapack ? node.intAttr("uplo") == 'L' : node.boolAttr("lower");
  bool isTransposed = isLapack ? node.intAttr("trans_x") != 'N' : node.intAttr("transpose_a") > 1;
  Value matrices = matricesIn(node, 0);
  Value sides = matricesIn(node, 1);
  // Older versions give a factor. Any other inputs are the shapes of the results.
  if (node.hasInput(2) && isFloat(node.array(2).type()))
    sides = b.mul(sides, node.input(2));
  if (isLapack ? node.intAttr("diag") == 'U' : node.boolAttr("unit_diagonal"))
    matrices = b.select(b.equal(array::diagonalOffsets(b, matrices), 0), 1, matrices);
  // x a = b  is  a' x' = b'.
  bool flips = isTransposed == isLeft;
  auto oriented = [&](Value x) { return isLeft ? x : transposeMatrices(b, x); };
  return {oriented(array::solveTriangular(b, flips ? transposeMatrices(b, matrices) : matrices,
                                          oriented(sides), isLower != flips))};
}

/// Matrices as a step of a factorisation sees them.
struct Grid {
  Grid(Builder &b, Value matrices)
      : rowAxis(rankOf(matrices) - 2), rows(b.expandDims(b.range(b.dim(matrices, -2)), 1)),
        columns(b.range(b.dim(matrices, -1))),
        steps(b.minimum(b.dim(matrices, -2), b.dim(matrices, -1))) {}

  /// These keep the axis, with size 1.
  Value row(Builder &b, Value x, Value k) const { return b.gather(x, b.vector({k}), rowAxis); }
  Value column(Builder &b, Value x, Value k) const {
    return b.gather(x, b.vector({k}), rowAxis + 1);
  }
  Value sumOfRows(Builder &b, Value x) const { return b.reduce<lite::SumOp>(x, rowAxis, true); }
  /// Applies `1 - tau v v'`.
  Value reflected(Builder &b, Value x, Value v, Value tau) const {
    return b.sub(x, b.mul(b.mul(v, tau), sumOfRows(b, b.mul(v, x))));
  }

  int64_t rowAxis;
  Value rows, columns, steps;
};

/// With partial pivoting. Gives both factors in one matrix, and each step's row, counted from 1.
Arrays luFactors(const Node &node, Builder &outer) {
  Value matrices = matricesIn(node, 0);
  Grid grid(outer, matrices);
  auto step = [&](Builder &b, Value k, ArrayRef<Value> state) {
    Value sizes =
        b.select(b.less(grid.rows, k), -1, b.op<lite::AbsOp>(grid.column(b, state[0], k)));
    Value best = b.op<lite::ArgMaxOp>({sizes, b.intScalar(grid.rowAxis)});
    Value numbers = b.squeeze(grid.rows, 1);
    Value order = b.select(b.equal(numbers, k), best, b.select(b.equal(numbers, best), k, numbers));
    Value x = b.gather(state[0], order, grid.rowAxis, grid.rowAxis);
    Value pivotRow = grid.row(b, x, k);
    Value pivot = grid.column(b, pivotRow, k);
    Value factors = b.div(grid.column(b, x, k), b.select(b.equal(pivot, 0), 1, pivot));
    Value below = b.select(b.greater(grid.columns, k), b.sub(x, b.mul(factors, pivotRow)),
                           b.select(b.equal(grid.columns, k), factors, x));
    return StepResult{{b.select(b.greater(grid.rows, k), below, x)},
                      {b.add(b.squeeze(best, grid.rowAxis), 1)}};
  };
  StepResult done = runSteps(outer, {grid.steps}, matrices, step);
  return {done.states[0], outer.moveAxis(done.outputs[0], 0, -1), noFailures(outer, matrices)};
}

/// Householder's method. The reflections lie below the diagonal, and their factors come second.
Arrays qrReflections(const Node &node, Builder &outer) {
  Value matrices = matricesIn(node, 0);
  Grid grid(outer, matrices);
  auto step = [&](Builder &b, Value k, ArrayRef<Value> state) {
    Value column = grid.column(b, state[0], k);
    Value head = grid.row(b, column, k);
    Value tail = b.select(b.greater(grid.rows, k), column, 0);
    Value tailSquare = grid.sumOfRows(b, b.mul(tail, tail));
    Value isDone = b.equal(tailSquare, 0);
    Value norm = b.op<lite::SqrtOp>(b.add(tailSquare, b.mul(head, head)));
    Value beta = b.select(isDone, head, b.select(b.less(head, 0), norm, b.op<lite::NegOp>(norm)));
    Value tau = b.div(b.sub(beta, head), b.select(isDone, 1, beta));
    tail = b.div(tail, b.select(isDone, 1, b.sub(head, beta)));
    Value next = grid.reflected(b, state[0], b.select(b.equal(grid.rows, k), 1, tail), tau);
    Value stored =
        b.select(b.greater(grid.rows, k), tail, b.select(b.equal(grid.rows, k), beta, column));
    next = b.select(b.greater(grid.columns, k), next,
                    b.select(b.equal(grid.columns, k), stored, state[0]));
    return StepResult{{next}, {b.squeeze(tau, {grid.rowAxis, grid.rowAxis + 1})}};
  };
  StepResult done = runSteps(outer, {grid.steps}, matrices, step);
  return {done.states[0], outer.moveAxis(done.outputs[0], 0, -1)};
}

Arrays productOfReflections(const Node &node, Builder &outer) {
  Value matrices = matricesIn(node, 0);
  Value taus = outer.expandDims(node.input(1), -2);
  Grid grid(outer, matrices);
  Value count = outer.dim(taus, -1);
  auto step = [&](Builder &b, Value index, ArrayRef<Value> state) {
    Value k = b.sub(b.sub(count, 1), index);
    Value v = b.select(b.greater(grid.rows, k), grid.column(b, matrices, k),
                       b.cast(b.equal(grid.rows, k), DType::Float32));
    return StepResult{{grid.reflected(b, state[0], v, grid.column(b, taus, k))}};
  };
  Value identity = outer.cast(outer.equal(grid.rows, grid.columns), DType::Float32);
  return {
      runSteps(outer, {count}, outer.broadcastTo(identity, outer.shape(matrices)), step).states[0]};
}

/// Gives the input, the values, both sets of vectors and a status.
Arrays singularValuesAlone(const Node &node, Builder &b) {
  if (node.intAttr("mode") != 'N')
    unsupported("singular vectors are not supported, as their signs are LAPACK's own choice");
  Value matrices = matricesIn(node, 0);
  return {matrices, array::singularValues(b, matrices), {}, {}, noFailures(b, matrices)};
}

const Lowerings linearAlgebraLowerings{
    {"cholesky lapack_spotrf_ffi lapack_dpotrf_ffi", choleskyFactor},
    {"triangular_solve lapack_strsm_ffi lapack_dtrsm_ffi", triangularSolve},
    {"lapack_sgetrf_ffi lapack_dgetrf_ffi", luFactors},
    {"lapack_sgeqrf_ffi lapack_dgeqrf_ffi Qr", qrReflections},
    {"lapack_sorgqr_ffi lapack_dorgqr_ffi ProductOfElementaryHouseholderReflectors",
     productOfReflections},
    {"lapack_sgesdd_ffi lapack_dgesdd_ffi", singularValuesAlone, LoweringEntry::Whole,
     "the values alone"},
};

} // namespace
} // namespace graphkiln::stablehlo
