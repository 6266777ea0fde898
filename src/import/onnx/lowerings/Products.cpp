#include "decompose/nn/Products.h"
#include "decompose/array/Matrix.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Value scaledByAttr(const Node &node, Builder &b, Value x, StringRef name) {
  float factor = node.floatAttr(name, 1);
  if (!isFloat(dtypeOf(x)) && factor != std::trunc(factor))
    unsupported("integers cannot be scaled by ", name, ' ', factor);
  return scaled(b, x, factor);
}

Values matMul(const Node &node, Builder &b) {
  return {nn::matMul(b, node.input(0), node.input(1))};
}

Values generalMatMul(const Node &node, Builder &b) {
  return {gemm(node, b, node.input(0), node.input(1), node.optionalInput(2))};
}

Values einsum(const Node &node, Builder &b) {
  return {nn::einsum(b, node.stringAttr("equation"), node.inputs())};
}

Values fusedMatMul(const Node &node, Builder &b) {
  // With a transposed batch, the first axis belongs just before the last.
  auto operand = [&](size_t index, StringRef batchAttr) {
    return node.boolAttr(batchAttr) ? b.moveAxis(node.input(index), 0, -2) : node.input(index);
  };
  Value lhs = operand(0, "transBatchA");
  Value product = nn::matMul(b, lhs, operand(1, "transBatchB"), node.boolAttr("transA"),
                             node.boolAttr("transB"));
  return {scaledByAttr(node, b, product, "alpha")};
}

/// Each row of input 0 meets the matrices that its row of input 2 selects.
Values groupedMatMul(const Node &node, Builder &b) {
  requireRank(node.input(0), 2, "the input");
  Value groups = node.sizesInput(2);
  Value rows = array::mergeAxes(b, node.input(0), {1, 0, 0, 1});
  Value product = b.squeeze(
      nn::matMul(b, rows, b.gather(node.input(1), groups), false, node.boolAttr("transB")), {2});
  return {node.hasInput(3) ? b.add(product, b.gather(node.input(3), groups)) : product};
}

const Lowerings productLowerings = {
    {"MatMul", matMul},
    {"Gemm", generalMatMul},
    {"Einsum", einsum},
    {"GroupedMatMul", groupedMatMul},
    {"com.microsoft.FusedMatMul com.microsoft.TransposeMatMul", fusedMatMul},
    {"Det", mapped<array::determinant>},
    {"com.microsoft.Inverse", mapped<array::inverse>},
};

} // namespace

Value gemm(const Node &node, Builder &b, Value lhs, Value rhs, Value addend) {

  requireRank(rhs, 2, "B");
  Value product =
      nn::matMul(b, lhs, rhs, node.boolAttr("transA") && rankOf(lhs) > 1, node.boolAttr("transB"));
  product = scaledByAttr(node, b, product, "alpha");
  if (node.floatAttr("beta", 1) == 0 || !addend)
    return product;
  return b.add(product, scaledByAttr(node, b, addend, "beta"));
}

} // namespace graphkiln::onnx
