#include "decompose/nn/Products.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

Value productOf(Builder &b, Value x, Value y) { return nn::matMul(b, x, y); }
Value outerProduct(Builder &b, Value x, Value y) { return b.mul(b.expandDims(x, 1), y); }
Value summedProducts(Builder &b, Value x, Value y) {
  return b.reduce<SumOp>(productOf(b, x, y), 0);
}

/// `beta * self + alpha * Product(a, b)`
template <auto Product> Values addProduct(const Node &node, Builder &b) {
  DType type = node.type(0, false);
  Value first = node.input(1, type);
  Value product = scaledBy(node, b, Product(b, first, node.input(2, type)), "alpha");
  Value addend = node.input(0, type);
  // A factor of 0 hides NaNs too.
  return {node.number("beta", 1) == 0 ? product
                                      : b.add(product, scaledBy(node, b, addend, "beta"))};
}

Values linear(const Node &node, Builder &b) {
  Value x = node.promoted();
  Value product = nn::matMul(b, x, node.tensor("weight", node.type()), false, true);
  return {plusOptional(b, product, node.optional("bias", node.type()))};
}

Values bilinear(const Node &node, Builder &b) {
  Value product =
      nn::einsum(b, "...i,oij,...j->...o", {node.input(0), node.tensor("weight"), node.input(1)});
  return {plusOptional(b, product, node.optional("bias"))};
}

Values einsum(const Node &node, Builder &b) {
  node.ignoreAttrs({"path"});
  Values operands = node.tensors("tensors");
  for (Value &operand : operands) {
    require(operand != nullptr, "an operand is None");
    operand = b.cast(operand, node.type(0, false));
  }
  return {nn::einsum(b, node.stringAttr("equation"), operands)};
}

/// [..., m, size] and [..., n, size]  ->  [..., m, n]
Value distances(Builder &b, Value x, Value y, double order) {
  Value rows = b.expandDims(x, -2);
  Value gaps = b.sub(rows, b.expandDims(y, -3));
  return vectorNorm(b, gaps, order, rankOf(gaps) - 1, false);
}

Values crossDistances(const Node &node, Builder &b) {
  node.ignoreAttrs({"compute_mode"});
  Value x = node.input(0);
  return {distances(b, x, node.input(1), node.number("p", 2))};
}

Values pairDistances(const Node &node, Builder &b) {
  Value x = node.self();
  Value numbers = b.range(b.dim(x, 0));
  Value pairs = b.op<WhereOp>(b.less(b.expandDims(numbers, 1), numbers));
  return {b.op<GatherNdOp>({distances(b, x, x, node.number("p", 2)), pairs})};
}

const Lowerings productLowerings = {
    {"matmul linalg_matmul mm bmm mv dot vdot", binary<productOf>},
    {"outer ger", binary<outerProduct>},
    {"addmm baddbmm addmv", addProduct<productOf>},
    {"addbmm", addProduct<summedProducts>},
    {"addr", addProduct<outerProduct>},
    {"linear", linear},
    {"bilinear", bilinear},
    {"einsum", einsum, "", Sharing::Perhaps},
    {"cdist _cdist_forward", crossDistances},
    {"pdist _pdist_forward", pairDistances},
};

} // namespace
} // namespace graphkiln::torch
