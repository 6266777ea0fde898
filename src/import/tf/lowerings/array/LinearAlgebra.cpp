// Determinants, linear systems and factorisations.

#include "decompose/array/Matrix.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

/// Complex matrices are refused later, so the adjoint is the transpose.
Value matricesInput(const Node &node, Builder &b) {
  bool isAdjoint = node.boolAttr("adjoint", false);
  return isAdjoint ? array::transposeMatrices(b, node.input(0)) : node.input(0);
}

Values lowerLogDeterminant(const Node &node, Builder &b) {
  auto [sign, logarithm] = array::logDeterminant(b, node.input(0));
  return {sign, logarithm};
}

Values lowerInverse(const Node &node, Builder &b) {
  return {array::inverse(b, matricesInput(node, b))};
}

Values lowerSolve(const Node &node, Builder &b) {
  return {array::solve(b, matricesInput(node, b), node.input(1))};
}

Values lowerTriangularSolve(const Node &node, Builder &b) {
  bool isLower = node.boolAttr("lower", true) != node.boolAttr("adjoint", false);
  return {array::solveTriangular(b, matricesInput(node, b), node.input(1), isLower)};
}

// The signs of the singular vectors are arbitrary, so nothing could reproduce TensorFlow's.
Values lowerSvd(const Node &node, Builder &b) {
  node.ignoreAttrs({"compute_uv", "full_matrices"});
  return {array::singularValues(b, node.input(0))};
}

Values lowerCross(const Node &node, Builder &b) {
  auto turned = [&](size_t index, ArrayRef<int64_t> order) {
    return b.gather(node.input(index), b.ints(order), rankOf(node.input(index)) - 1);
  };
  return {b.sub(b.mul(turned(0, {1, 2, 0}), turned(1, {2, 0, 1})),
                b.mul(turned(0, {2, 0, 1}), turned(1, {1, 2, 0})))};
}

const Lowerings linearAlgebraLowerings{
    {"MatrixDeterminant", mapped<array::determinant>, "real numbers"},
    {"LogMatrixDeterminant", lowerLogDeterminant, "real numbers"},
    {"MatrixInverse", lowerInverse, "real numbers"},
    {"MatrixSolve", lowerSolve, "real numbers"},
    {"MatrixTriangularSolve", lowerTriangularSolve, "real numbers"},
    {"Cholesky", mapped<array::cholesky>, "real numbers"},
    {"Svd", lowerSvd, "the singular values of real matrices of a static size, not the vectors"},
    {"Cross", lowerCross},
};

} // namespace
} // namespace graphkiln::tf
