#include "decompose/nn/Products.h"

#include "decompose/array/Matrix.h"

namespace graphkiln::nn {
namespace {

using array::transposeMatrices;
using lite::rankOf;
using lite::shapeOf;

/// Whether the value is a constant, perhaps rearranged or quantised.
bool isWeights(Value value) {
  while (llvm::isa_and_present<lite::DequantizeOp, lite::QuantizeOp, lite::CastOp, lite::ReshapeOp,
                               lite::TransposeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return lite::constantOf(value) != nullptr;
}

/// The runtime multiplies no integer matrices, and float32 would round them.
Value integerProduct(Builder &b, Value lhs, Value rhs) {
  DType type = lite::dtypeOf(lhs);
  DType wide = bitWidth(type) < 32 ? DType::Int32 : type;
  Value terms = b.mul(b.expandDims(b.cast(lhs, wide), -1), b.expandDims(b.cast(rhs, wide), -3));
  return b.cast(b.reduce<lite::SumOp>(terms, {rankOf(terms) - 2}), type);
}

/// The kernels fail on a sum of nothing.
Value emptyProduct(Builder &b, Value lhs, Value rhs) {
  return b.add(b.reduce<lite::SumOp>(lhs, {rankOf(lhs) - 1}, true),
               b.reduce<lite::SumOp>(rhs, {rankOf(rhs) - 2}, true));
}

} // namespace

Value matMul(Builder &b, Value lhs, Value rhs, bool transposeLhs, bool transposeRhs) {
  require(rankOf(lhs) > 0 && rankOf(rhs) > 0, "a scalar is multiplied as a matrix");
  if (rankOf(rhs) == 1)
    return b.squeeze(matMul(b, lhs, b.expandDims(rhs, 1), transposeLhs, false), {-1});
  if (rankOf(lhs) == 1)
    return b.squeeze(matMul(b, b.expandDims(lhs, 0), rhs, false, transposeRhs), {-2});
  lite::Dim depth = shapeOf(rhs)[transposeRhs ? -1 : -2];
  require(!differ(shapeOf(lhs)[transposeLhs ? -2 : -1], depth), "matrices of ", shapeOf(lhs),
          " and ", shapeOf(rhs), " cannot be multiplied");

  auto left = [&] { return transposeLhs ? transposeMatrices(b, lhs) : lhs; };
  auto right = [&] { return transposeRhs ? transposeMatrices(b, rhs) : rhs; };
  if (isInteger(lite::dtypeOf(lhs)))
    return integerProduct(b, left(), right());
  if (depth == 0)
    return emptyProduct(b, left(), right());
  if (rankOf(rhs) == 2 && shapeOf(rhs).isStatic() && isWeights(rhs))
    return b.op<lite::FullyConnectedOp>({left(), transposeRhs ? rhs : transposeMatrices(b, rhs)},
                                        {{"keep_num_dims", rankOf(lhs) > 2}});
  return b.op<lite::BatchMatMulOp>({lhs, rhs}, {{"adj_x", transposeLhs}, {"adj_y", transposeRhs}});
}

} // namespace graphkiln::nn
