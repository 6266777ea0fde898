#include "builder/nn/Products.h"
#include "builder/array/Matrix.h"
#include "onnx/lowerings/Common.h"
#include "onnx/lowerings/Layers.h"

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
  std::string equation = node.stringAttr("equation").str();
  std::erase(equation, ' ');
  return {nn::einsum(b, equation, node.inputs())};
}

Values determinant(const Node &node, Builder &b) { return {array::determinant(b, node.input(0))}; }

const Lowerings productLowerings = {
    {"MatMul", matMul},
    {"Gemm", generalMatMul},
    {"Einsum", einsum},
    {"Det", determinant},
};

} // namespace

Value gemm(const Node &node, Builder &b, Value lhs, Value rhs, Value addend) {
  requireRank(lhs, 2, "A");
  requireRank(rhs, 2, "B");
  Value product = nn::matMul(b, lhs, rhs, node.boolAttr("transA"), node.boolAttr("transB"));
  product = scaledByAttr(node, b, product, "alpha");
  if (node.floatAttr("beta", 1) == 0 || !addend)
    return product;
  return b.add(product, scaledByAttr(node, b, addend, "beta"));
}

} // namespace graphkiln::onnx
