// Quantised ops become float ops between `lite.dequantize` and `lite.quantize`, which a later stage
// fuses into integer ops.

#include "builder/nn/Activations.h"
#include "builder/nn/Products.h"
#include "onnx/Quantized.h"
#include "onnx/lowerings/Common.h"
#include "onnx/lowerings/Layers.h"

namespace graphkiln::onnx {
namespace {

using namespace lite;

/// A scale at `index`, and a zero point after it.
LinearScale scaleAt(const Node &node, size_t index, int64_t axis = 1) {
  return {node.input(index), node.optionalInput(index + 1), axis};
}

/// A tensor at `index`, followed by its scale and zero point.
Value realAt(const Node &node, Builder &b, size_t index, int64_t axis = 1) {
  return dequantizeLinear(b, node.rawInput(index), scaleAt(node, index + 1, axis));
}

/// Quantises with the scale at `index`, to the type of its zero point or else of the first input.
Values storedAs(const Node &node, Builder &b, Value real, size_t index) {
  DType storage = dtypeOf(node.rawInput(node.hasInput(index + 1) ? index + 1 : 0));
  return {quantizeLinear(b, real, scaleAt(node, index), storage)};
}

LinearScale ownScale(const Node &node) {
  LinearScale linear = scaleAt(node, 1, node.intAttr("axis", 1));
  linear.blockSize = node.intAttr("block_size", 0);
  require(linear.blockSize >= 0 && std::in_range<int32_t>(linear.blockSize),
          "block_size is out of range");
  return linear;
}

Values quantize(const Node &node, Builder &b) {
  // These choose a float's precision, or concern only 8-bit floats.
  node.ignoreAttrs({"saturate", "precision"});
  DType storage =
      node.typeAttr("output_dtype", node.hasInput(2) ? dtypeOf(node.rawInput(2)) : DType::UInt8);
  return {quantizeLinear(b, node.input(0), ownScale(node), storage)};
}

Values dequantizeOwn(const Node &node, Builder &b) {
  node.ignoreAttrs({"output_dtype"});
  return {dequantizeLinear(b, node.rawInput(0), ownScale(node))};
}

Values dynamicQuantize(const Node &node, Builder &b) {
  Value x = node.input(0);
  Ints axes = sequence(0, rankOf(x));
  Value lowest = b.minimum(b.reduce<ReduceMinOp>(x, axes), 0);
  Value range = b.sub(b.maximum(b.reduce<ReduceMaxOp>(x, axes), 0), lowest);
  Value scale = b.select(b.equal(range, 0), 1, b.div(range, UINT8_MAX));
  Value zeroPoint = quantizeLinear(b, b.op<NegOp>(lowest), {scale, {}}, DType::UInt8);
  return {quantizeLinear(b, x, {scale, zeroPoint}, DType::UInt8), scale, zeroPoint};
}

/// An int32 bias counts in steps of the input's scale times the weights'.
Value realBias(const Node &node, Builder &b, size_t index) {
  if (!node.hasInput(index))
    return {};
  return b.mul(toFloat(b, node.input(index)), b.mul(node.input(1), node.input(4)));
}

Values linearConv(const Node &node, Builder &b) {
  Value x = realAt(node, b, 0);
  Value filter = realAt(node, b, 3, 0);
  return storedAs(node, b, convolve(node, b, x, filter, realBias(node, b, 8)), 6);
}

Values linearMatMul(const Node &node, Builder &b) {
  Value lhs = realAt(node, b, 0, -2);
  return storedAs(node, b, nn::matMul(b, lhs, realAt(node, b, 3, -1)), 6);
}

Values linearGemm(const Node &node, Builder &b) {
  Value lhs = realAt(node, b, 0);
  Value rhs = realAt(node, b, 3, node.boolAttr("transB") ? 0 : 1);
  Value bias = realBias(node, b, 6);
  Value result = gemm(node, b, lhs, rhs, bias ? scaled(b, bias, node.floatAttr("alpha", 1)) : bias);
  return node.hasInput(7) ? storedAs(node, b, result, 7) : Values{result};
}

template <typename Op> Values linearBinary(const Node &node, Builder &b) {
  Value lhs = realAt(node, b, 0);
  return storedAs(node, b, b.binary<Op>(lhs, realAt(node, b, 3)), 6);
}

Values linearSigmoid(const Node &node, Builder &b) {
  return storedAs(node, b, b.op<LogisticOp>(realAt(node, b, 0)), 3);
}

Values linearLeakyRelu(const Node &node, Builder &b) {
  Value result = b.op<LeakyReluOp>(realAt(node, b, 0), {{"alpha", node.floatAttr("alpha", 0.01F)}});
  return storedAs(node, b, result, 3);
}

Values linearSoftmax(const Node &node, Builder &b) {
  Value x = realAt(node, b, 0);
  int64_t axis = node.axisAttr(rankOf(x), -1);
  if (node.intAttr("opset") < 13 && axis != rankOf(x) - 1)
    unsupported("before opset 13 only the last axis is supported");
  return storedAs(node, b, nn::softmax(b, x, axis), 3);
}

Values linearAveragePool(const Node &node, Builder &b) {
  bool isChannelsLast = node.boolAttr("channels_last");
  Value x = realAt(node, b, 0);
  x = isChannelsLast ? nn::toChannelsFirst(b, x) : x;
  x = node.op().contains("Global") ? globalAveragePool(b, x) : averagePool(node, b, x);
  return storedAs(node, b, isChannelsLast ? nn::toChannelsLast(b, x) : x, 3);
}

Values linearConcat(const Node &node, Builder &b) {
  Values parts;
  for (size_t index = 2; index < node.inputCount(); index += 3)
    parts.push_back(realAt(node, b, index));
  return storedAs(node, b, b.concat(parts, node.intAttr("axis")), 0);
}

/// Input `index` less its zero point, which may vary along `axis`.
Value centred(const Node &node, Builder &b, size_t index, int64_t axis) {
  Value x = toInt32(b, node.input(index));
  if (!node.hasInput(index + 2))
    return x;
  Value zeroPoint = toInt32(b, node.input(index + 2));
  if (shapeOf(zeroPoint).elementCount() == 1)
    return b.sub(x, b.reshape(zeroPoint, {}));
  int64_t after = rankOf(zeroPoint) == 1 ? rankOf(x) - 1 - normalizeAxis(axis, rankOf(x)) : 0;
  return b.sub(x, array::withUnitAxes(b, zeroPoint, 0, after));
}

/// Applies `linear`, which sums `terms` products with weights of at most 255, to integers of at
/// most 255. They are split into digits small enough for float32 to hold each sum exactly.
Value exactly(Builder &b, Value x, int64_t terms, function_ref<Value(Value)> linear) {
  constexpr int64_t exactLimit = int64_t{1} << std::numeric_limits<float>::digits;
  int64_t base = exactLimit / checkedMul(std::max<int64_t>(terms, 1), UINT8_MAX);
  if (base < 2)
    unsupported("sums of ", terms, " products cannot be computed exactly");
  Value total;
  for (int64_t place = 1; place <= UINT8_MAX; place *= base) {
    bool isLast = place * base > UINT8_MAX;
    Value digit = isLast ? x : b.floorMod(x, base);
    Value part = toInt32(b, linear(toFloat(b, digit)));
    total = plusOptional(b, scaled(b, part, static_cast<double>(place)), total);
    x = isLast ? x : b.floorDiv(x, base);
  }
  return total;
}

Values integerConv(const Node &node, Builder &b) {
  Value filter = toFloat(b, centred(node, b, 1, 0));
  spatialRankOf(filter);
  int64_t terms = product(ArrayRef<int64_t>(shapeOf(filter).sizes()).drop_front());
  return {exactly(b, centred(node, b, 0, 1), terms,
                  [&](Value digit) { return convolve(node, b, digit, filter, {}); })};
}

Values integerMatMul(const Node &node, Builder &b) {
  Value lhs = centred(node, b, 0, -2);
  Value rhs = toFloat(b, centred(node, b, 1, -1));
  Dim terms = merge(shapeOf(lhs)[-1], shapeOf(rhs)[rankOf(rhs) == 1 ? 0 : -2]);
  return {exactly(b, lhs, terms.size(), [&](Value digit) { return nn::matMul(b, digit, rhs); })};
}

constexpr const char *inFloat = "Exact, but computed in float32.";

const Lowerings quantizationLowerings = {
    {"QuantizeLinear com.microsoft.QuantizeLinear", quantize},
    {"DequantizeLinear com.microsoft.DequantizeLinear", dequantizeOwn},
    {"DynamicQuantizeLinear", dynamicQuantize},
    {"QLinearConv", linearConv},
    {"QLinearMatMul", linearMatMul},
    {"ConvInteger", integerConv, inFloat},
    {"MatMulInteger", integerMatMul, inFloat},
    {"com.microsoft.QGemm", linearGemm},
    {"com.microsoft.QLinearAdd", linearBinary<AddOp>},
    {"com.microsoft.QLinearMul", linearBinary<MulOp>},
    {"com.microsoft.QLinearSigmoid", linearSigmoid},
    {"com.microsoft.QLinearLeakyRelu", linearLeakyRelu},
    {"com.microsoft.QLinearSoftmax", linearSoftmax},
    {"com.microsoft.QLinearAveragePool com.microsoft.QLinearGlobalAveragePool", linearAveragePool},
    {"com.microsoft.QLinearConcat", linearConcat},
};

} // namespace
} // namespace graphkiln::onnx
