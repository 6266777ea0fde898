#include "decompose/nn/Complex.h"
#include "decompose/nn/Products.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

/// Extends a product that is linear in each operand to complex numbers.
Value complexProduct(Builder &b, nn::Complex x, nn::Complex y,
                     function_ref<Value(Value, Value)> times) {
  Value real = times(x.real, y.real);
  Value imag = times(x.real, y.imag);
  return nn::joinComplex(b,
                         {b.sub(real, times(x.imag, y.imag)), b.add(imag, times(x.imag, y.real))});
}

Values matMul(const Node &node, Builder &b) {
  node.ignoreAttrs({"grad_a", "grad_b", "grad_x", "grad_y", "a_is_sparse", "b_is_sparse"});
  bool batched = node.op().starts_with("Batch");
  bool flipLhs = node.boolAttr(batched ? "adj_x" : "transpose_a", false);
  bool flipRhs = node.boolAttr(batched ? "adj_y" : "transpose_b", false);
  auto times = [&](Value lhs, Value rhs) { return nn::matMul(b, lhs, rhs, flipLhs, flipRhs); };
  DType type = node.typeAttr("Tout", lite::dtypeOf(node.input(0)));
  if (!isComplex(type))
    return {times(b.cast(node.input(0), type), b.cast(node.input(1), type))};
  auto partsOf = [&](Value value, bool flipped) {
    nn::Complex parts = nn::splitComplex(b, value);
    return batched && flipped ? nn::conjugate(b, parts) : parts;
  };
  nn::Complex lhs = partsOf(node.input(0), flipLhs);
  return {complexProduct(b, lhs, partsOf(node.input(1), flipRhs), times)};
}

Values einsum(const Node &node, Builder &b) {
  StringRef equation = node.stringAttr("equation");
  if (!isComplex(lite::dtypeOf(node.input(0))))
    return {nn::einsum(b, equation, node.inputs())};
  nn::Complex lhs = nn::splitComplex(b, node.input(0));
  if (node.inputCount() == 1)
    return {
        nn::joinComplex(b, {nn::einsum(b, equation, lhs.real), nn::einsum(b, equation, lhs.imag)})};
  require(node.inputCount() == 2, "an einsum has more than two operands");
  return {complexProduct(b, lhs, nn::splitComplex(b, node.input(1)),
                         [&](Value x, Value y) { return nn::einsum(b, equation, {x, y}); })};
}

const Lowerings matrixProductsLowerings{
    {"MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", matMul},
    {"Einsum XlaEinsum", einsum},
};

} // namespace
} // namespace graphkiln::tf
