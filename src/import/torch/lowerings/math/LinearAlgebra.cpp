// Where PyTorch raises an error for a singular matrix, these give infinities or NaN.

#include "decompose/Scan.h"
#include "decompose/array/Matrix.h"
#include "decompose/nn/Products.h"
#include "import/torch/lowerings/math/Decompositions.h"

namespace graphkiln::torch {
namespace {

using array::transposeMatrices;

Value transposedIf(Builder &b, bool condition, Value x) {
  return condition ? transposeMatrices(b, x) : x;
}

/// The `info` of an `_ex` op: 0, or the first place on the diagonal that `failed`, counted from 1.
Value firstFailure(Builder &b, Value failed) {
  Value batch = array::sizesOf(b, failed, 0, rankOf(failed) - 2);
  if (shapeOf(failed).elementCount() == 0)
    return b.fill(batch, b.intScalar(0));
  Value none = b.add(b.dim(failed, -1), 1);
  Value counts = b.logicalAnd(failed, b.equal(array::diagonalOffsets(b, failed), 0));
  Value places = b.select(counts, b.add(b.range(b.dim(failed, -1)), 1), none);
  return b.floorMod(b.reduce<ReduceMinOp>(places, {rankOf(failed) - 2, rankOf(failed) - 1}), none);
}

/// The factors, the pivots and the `info`.
Values luResults(Builder &b, Value matrices) {
  LuFactors lu = factorLu(b, matrices);
  return {lu.packed, lu.pivots, firstFailure(b, b.equal(lu.packed, 0))};
}

Values determinant(const Node &node, Builder &b) { return {array::determinant(b, node.self())}; }

Values logDeterminant(const Node &node, Builder &b) {
  auto [sign, logarithm] = array::logDeterminant(b, node.self());
  if (node.op() == "logdet")
    return {b.select(b.less(sign, 0), nn::notANumber, logarithm)};
  return {sign, logarithm};
}

Values inverse(const Node &node, Builder &b) {
  Value x = node.self();
  return {shapeOf(x).elementCount() == 0 ? x : array::inverse(b, x), luResults(b, x).back()};
}

Values solve(const Node &node, Builder &b) {
  bool isRight = !node.boolAttr("left", true);
  Value matrices = transposedIf(b, isRight, node.input(0));
  Value rhs = node.input(1);
  require(rankOf(matrices) >= 2, "a tensor of shape ", shapeOf(matrices), " holds no matrices");
  bool isVector =
      rankOf(rhs) == 1 || shapeOf(rhs).dims() == ArrayRef(shapeOf(matrices).dims()).drop_back();
  rhs = isVector ? b.expandDims(rhs, -1) : transposedIf(b, isRight, rhs);
  Value x = withBatchOf(b, rhs, matrices);
  if (shapeOf(x).elementCount() != 0)
    x = array::solve(b, withBatchOf(b, matrices, rhs), x);
  Values results{isVector ? b.squeeze(x, {-1}) : transposedIf(b, isRight, x)};
  results.resize(std::max<size_t>(node.resultCount(), 2));
  results.back() = luResults(b, node.input(0)).back();
  return results;
}

Value withUnitDiagonal(Builder &b, Value x) {
  return b.select(b.equal(array::diagonalOffsets(b, x), 0), 1, x);
}

Values solveTriangular(const Node &node, Builder &b) {
  bool isOld = node.op() == "triangular_solve";
  Value given = node.input(isOld ? 1 : 0);
  bool isRight = !node.boolAttr("left", true);
  bool isTurned = node.boolAttr("transpose") || isRight;
  Value matrices = transposedIf(
      b, isTurned, node.boolAttr("unitriangular") ? withUnitDiagonal(b, given) : given);
  Value rhs = transposedIf(b, isRight, node.input(isOld ? 0 : 1));
  bool isLower = node.boolAttr("upper", true) == isTurned;
  Value x =
      shapeOf(rhs).elementCount() == 0 ? rhs : array::solveTriangular(b, matrices, rhs, isLower);
  return {transposedIf(b, isRight, x), withBatchOf(b, given, rhs)};
}

Values cholesky(const Node &node, Builder &b) {
  bool isUpper = node.boolAttr("upper");
  Value lower = transposedIf(b, isUpper, node.self());
  if (shapeOf(lower).elementCount() != 0)
    lower = array::cholesky(b, lower);
  return {transposedIf(b, isUpper, lower), firstFailure(b, b.logicalNot(b.greater(lower, 0)))};
}

Values choleskySolve(const Node &node, Builder &b) {
  bool isInverse = node.op() == "cholesky_inverse";
  Value lower = transposedIf(b, node.boolAttr("upper"), node.input(isInverse ? 0 : 1));
  Value rhs = isInverse ? identityMatrix(b, b.dim(lower, -1)) : node.self();
  return {array::solveTriangular(b, transposeMatrices(b, lower),
                                 array::solveTriangular(b, lower, rhs, true), false)};
}

void requirePivoting(const Node &node) {
  if (!node.boolAttr("pivot", true))
    unsupported("it is supported only with pivoting");
}

Values luFactor(const Node &node, Builder &b) {
  requirePivoting(node);
  return luResults(b, node.self());
}

/// `P`, `L` and `U`.
Values unpacked(Builder &b, const LuFactors &lu) {
  Value steps = b.minimum(b.dim(lu.packed, -2), b.dim(lu.packed, -1));
  Value lower = array::keepDiagonals(b, withUnitDiagonal(b, lu.packed), {}, b.intScalar(0));
  Value upper = array::keepDiagonals(b, lu.packed, b.intScalar(0), {});
  return {permutationMatrix(b, lu.pivots, b.dim(lu.packed, -2)), b.slice(lower, -1, 0, steps),
          b.slice(upper, -2, 0, steps)};
}

Values luParts(const Node &node, Builder &b) {
  requirePivoting(node);
  node.ignoreAttrs({"unpack_data", "unpack_pivots"});
  return unpacked(b, node.op() == "lu_unpack" ? LuFactors{node.input(0), node.input(1)}
                                              : factorLu(b, node.self()));
}

Values luSolve(const Node &node, Builder &b) {
  size_t first = node.op() == "lu_solve" ? 1 : 0;
  Values parts = unpacked(b, {node.input(first), node.input(first + 1)});
  bool isRight = !node.boolAttr("left", true);
  Value x = transposedIf(b, isRight, node.input(first == 1 ? 0 : 2));
  if (node.boolAttr("adjoint") == isRight) {
    x = array::solveTriangular(b, parts[1], nn::matMul(b, parts[0], x, true), true);
    x = array::solveTriangular(b, parts[2], x, false);
  } else {
    x = array::solveTriangular(b, transposeMatrices(b, parts[2]), x, true);
    x = nn::matMul(b, parts[0],
                   array::solveTriangular(b, transposeMatrices(b, parts[1]), x, false));
  }
  return {transposedIf(b, isRight, x)};
}

Values qr(const Node &node, Builder &b) {
  Reflectors factors = factorQr(b, node.self());
  if (node.op() == "geqrf")
    return {factors.packed, factors.scales};
  bool isComplete =
      node.choiceAttr<bool>("mode", {{"reduced", false}, {"r", false}, {"complete", true}});
  Value kept = isComplete ? b.dim(factors.packed, -2) : b.dim(factors.scales, -1);
  return {b.slice(productOfReflectors(b, factors), -1, 0, kept),
          b.slice(array::keepDiagonals(b, factors.packed, b.intScalar(0), {}), -2, 0, kept)};
}

Values applyReflectors(const Node &node, Builder &b) {
  Value whole = productOfReflectors(b, {node.input(0), node.input(1)});
  if (node.op() != "ormqr")
    return {b.slice(whole, -1, 0, b.dim(node.self(), -1))};
  whole = transposedIf(b, node.boolAttr("transpose"), whole);
  return {node.boolAttr("left", true) ? nn::matMul(b, whole, node.input(2))
                                      : nn::matMul(b, node.input(2), whole)};
}

Values singularValues(const Node &node, Builder &b) {
  node.ignoreAttrs({"full_matrices", "compute_uv", "driver", "some"});
  Values results(node.resultCount() > 1 ? 1 : 0);
  results.push_back(array::singularValues(b, node.self()));
  return results;
}

/// Shifted until none is negative, they are the singular values.
Values symmetricEigenvalues(const Node &node, Builder &b) {
  node.ignoreAttrs({"compute_v"});
  Value x =
      transposedIf(b, node.choiceAttr<bool>("UPLO", {{"L", false}, {"U", true}}), node.self());
  x = b.select(b.greater(array::diagonalOffsets(b, x), 0), transposeMatrices(b, x), x);
  Value shift = b.slice(array::singularValues(b, x), -1, 0, 1);
  Value shifted = b.add(x, b.mul(b.expandDims(shift, -1), identityMatrix(b, b.dim(x, -1))));
  return {array::reverse(b, b.sub(array::singularValues(b, shifted), shift), -1)};
}

/// Halves each matrix until its Taylor series is short, and squares the sum as often.
Values matrixExponential(const Node &node, Builder &b) {
  constexpr int64_t terms = 12;
  Value x = node.self();
  Ints axes{rankOf(x) - 2, rankOf(x) - 1};
  Value size = b.reduce<ReduceMaxOp>(b.reduce<SumOp>(b.op<AbsOp>(x), axes[1], true), axes, true);
  Value halvings =
      nn::clamp(b, b.op<CeilOp>(b.div(b.op<LogOp>(b.maximum(size, 1)), std::numbers::ln2)), 0, 126);
  x = b.mul(x, b.binary<PowOp>(0.5, halvings));
  Value identity = identityMatrix(b, b.dim(x, -1));
  Value sum = b.add(identity, b.div(x, terms));
  for (int64_t term = terms - 1; term > 0; --term)
    sum = b.add(identity, b.div(nn::matMul(b, x, sum), term));
  auto square = [&](Builder &inner, Value index, ArrayRef<Value> state) {
    Value isDue = inner.less(toFloat(inner, index), halvings);
    return StepResult{{inner.select(isDue, nn::matMul(inner, state[0], state[0]), state[0])}};
  };
  Value count =
      nn::clamp(b, toInt32(b, b.reduce<ReduceMaxOp>(halvings, sequence(0, rankOf(x)))), 0, 126);
  return runSteps(b, {count}, sum, square).states;
}

constexpr const char *valuesOnly = "Only the values, of static matrices.";

const Lowerings linearAlgebraLowerings = {
    {"det linalg_det _linalg_det", determinant},
    {"slogdet linalg_slogdet _linalg_slogdet logdet", logDeterminant},
    {"inverse linalg_inv linalg_inv_ex", inverse},
    {"linalg_solve linalg_solve_ex _linalg_solve_ex", solve},
    {"linalg_solve_triangular triangular_solve", solveTriangular},
    {"cholesky linalg_cholesky linalg_cholesky_ex", cholesky},
    {"cholesky_solve cholesky_inverse", choleskySolve},
    {"linalg_lu_factor linalg_lu_factor_ex _lu_with_info", luFactor},
    {"linalg_lu lu_unpack", luParts},
    {"linalg_lu_solve lu_solve", luSolve},
    {"linalg_qr geqrf", qr},
    {"linalg_householder_product ormqr", applyReflectors},
    {"linalg_svdvals linalg_svd _linalg_svd svd", singularValues, valuesOnly},
    {"linalg_eigvalsh linalg_eigh _linalg_eigh", symmetricEigenvalues, valuesOnly},
    {"matrix_exp linalg_matrix_exp", matrixExponential},
};

} // namespace
} // namespace graphkiln::torch
