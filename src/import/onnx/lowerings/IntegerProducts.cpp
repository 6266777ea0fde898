// Scales found at run time, and products with int32 results, where they are no whole layer with
// stored weights. The runtime has no such kernels, so these are computed exactly in float32.

#include "decompose/nn/Products.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

/// The uint8 tensor, its scale and its zero point.
Values quantizedByRange(Builder &b, Value x) {
  Ints axes = sequence(0, rankOf(x));
  Value lowest = b.minimum(b.reduce<lite::ReduceMinOp>(x, axes), 0);
  Value range = b.sub(b.maximum(b.reduce<lite::ReduceMaxOp>(x, axes), 0), lowest);
  Value scale = b.select(b.equal(range, 0), 1, b.div(range, UINT8_MAX));
  Value zeroPoint = quantizeLinear(b, b.op<lite::NegOp>(lowest), {scale, {}}, DType::UInt8);
  return {quantizeLinear(b, x, {scale, zeroPoint}, DType::UInt8), scale, zeroPoint};
}

Values dynamicQuantize(const Node &node, Builder &b) { return quantizedByRange(b, node.input(0)); }

/// `x` less a zero point, which may be null or vary along `axis`, as float32.
Value centred(Builder &b, Value x, Value zeroPoint, int64_t axis) {
  x = toFloat(b, x);
  if (!zeroPoint || lite::splatOf(zeroPoint) == 0.0)
    return x;
  zeroPoint = toFloat(b, zeroPoint);
  if (shapeOf(zeroPoint).elementCount() == 1 || rankOf(x) == 1)
    return b.sub(x, b.reshape(zeroPoint, {}));
  int64_t after = rankOf(zeroPoint) == 1 ? rankOf(x) - 1 - normalizeAxis(axis, rankOf(x)) : 0;
  return b.sub(x, array::withUnitAxes(b, zeroPoint, 0, after));
}

/// Applies `linear`, which sums `terms` products with weights of at most 255, to whole numbers of
/// at most 255. They are split into digits small enough for float32 to hold each sum exactly.
Value exactly(Builder &b, Value x, int64_t terms, function_ref<Value(Value)> linear) {
  constexpr uint64_t exactLimit = uint64_t{1} << std::numeric_limits<float>::digits;
  auto base = static_cast<double>(
      std::bit_floor(exactLimit / checkedMul(std::max<int64_t>(terms, 1), UINT8_MAX)));
  if (base < 2)
    unsupported("sums of ", terms, " products cannot be computed exactly");
  Value total;
  for (double place = 1;; place *= base) {
    Value higher = place * base > UINT8_MAX ? Value() : b.op<lite::FloorOp>(b.mul(x, 1 / base));
    Value digit = higher ? b.sub(x, b.mul(higher, base)) : x;
    total = plusOptional(b, scaled(b, toInt32(b, linear(digit)), place), total);
    if (!higher)
      return total;
    x = higher;
  }
}

Values integerConv(const Node &node, Builder &b) {
  Value x = centred(b, node.input(0), node.optionalInput(2), 1);
  Value filter = centred(b, node.input(1), node.optionalInput(3), 0);
  int64_t terms = checkedMul(product(kernelOf(node, x, filter)), shapeOf(filter)[1].size());
  return {exactly(b, x, terms, [&](Value digit) { return convolve(node, b, digit, filter, {}); })};
}

/// For sums of any length: float32 holds those of 256 terms exactly, and int32 adds these up.
Value productInRuns(Builder &b, Value lhs, Value rhs) {
  constexpr int64_t run = 256;
  if (rankOf(rhs) == 1)
    return b.squeeze(productInRuns(b, lhs, b.expandDims(rhs, 1)), {-1});
  if (rankOf(lhs) == 1)
    return b.squeeze(productInRuns(b, b.expandDims(lhs, 0), rhs), {-2});
  Value runs = b.add(b.div(b.maximum(b.sub(b.dim(lhs, -1), 1), 0), run), 1);
  auto inRuns = [&](Value x, int64_t axis) {
    SmallVector<Operand> amounts(2 * rankOf(x), 0);
    amounts[2 * axis + 1] = b.sub(b.mul(runs, run), b.dim(x, axis));
    return b.reshapeTo(b.pad(x, amounts), b.vector({array::sizesOf(b, x, 0, axis), runs, run,
                                                    array::sizesOf(b, x, axis + 1, rankOf(x))}));
  };
  lhs = b.moveAxis(inRuns(lhs, rankOf(lhs) - 1), -2, -3);
  Value sums = toInt32(b, nn::matMul(b, lhs, inRuns(rhs, rankOf(rhs) - 2)));
  return b.reduce<lite::SumOp>(sums, {rankOf(sums) - 3});
}

Value integerProduct(Builder &b, Value lhs, Value lhsZeroPoint, Value rhs, Value rhsZeroPoint) {
  lhs = centred(b, lhs, lhsZeroPoint, -2);
  rhs = centred(b, rhs, rhsZeroPoint, -1);
  Dim terms = merge(shapeOf(lhs)[-1], shapeOf(rhs)[rankOf(rhs) == 1 ? 0 : -2]);
  if (!terms.isStatic())
    return productInRuns(b, lhs, rhs);
  return exactly(b, lhs, terms.size(), [&](Value digit) { return nn::matMul(b, digit, rhs); });
}

Values integerMatMul(const Node &node, Builder &b) {
  return {integerProduct(b, node.input(0), node.optionalInput(2), node.input(1),
                         node.optionalInput(3))};
}

Values integerMatMulToFloat(const Node &node, Builder &b) {
  Value sums =
      integerProduct(b, node.input(0), node.optionalInput(4), node.input(1), node.optionalInput(5));
  if (differ(shapeOf(node.input(2)).elementCount(), 1))
    unsupported("a_scale must be one number");
  Value scale = b.mul(node.scalarInput(2), node.input(3));
  return {plusOptional(b, b.mul(toFloat(b, sums), scale), node.optionalInput(6))};
}

Values dynamicQuantizeMatMul(const Node &node, Builder &b) {
  Values lhs = quantizedByRange(b, node.input(0));
  Value sums = integerProduct(b, lhs[0], lhs[2], node.input(1), node.optionalInput(3));
  Value scale = b.mul(lhs[1], node.input(2));
  return {plusOptional(b, b.mul(toFloat(b, sums), scale), node.optionalInput(4))};
}

constexpr const char *inFloat =
    "A [hybrid op](onnx.md#quantised-models), or else exact in float32.";

const Lowerings integerProductLowerings = {
    {"DynamicQuantizeLinear", dynamicQuantize},
    {"ConvInteger", integerConv, inFloat},
    {"MatMulInteger", integerMatMul, inFloat},
    {"com.microsoft.MatMulIntegerToFloat", integerMatMulToFloat, inFloat},
    {"com.microsoft.DynamicQuantizeMatMul", dynamicQuantizeMatMul, inFloat},
};

} // namespace
} // namespace graphkiln::onnx
