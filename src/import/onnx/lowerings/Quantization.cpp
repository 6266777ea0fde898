// Quantised ops become float ops between `lite.dequantize` and `lite.quantize`, which a later stage
// fuses into integer ops.

#include "decompose/nn/Activations.h"
#include "decompose/nn/Products.h"
#include "decompose/packed/BlockWeights.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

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
  return {packed::dequantizeWeights(b, node.rawInput(0), ownScale(node))};
}

/// An int32 bias counts in steps of the input's scale times the weights'.
Value realBias(const Node &node, Builder &b, size_t index) {
  if (!node.hasInput(index))
    return {};
  return b.mul(toFloat(b, node.input(index)), b.mul(node.input(1), node.input(4)));
}

Values linearConv(const Node &node, Builder &b) {
  bool isChannelsLast = node.boolAttr("channels_last");
  Value x = realAt(node, b, 0);
  x = isChannelsLast ? nn::toChannelsFirst(b, x) : x;
  Value filter = realAt(node, b, 3, 0);
  x = convolve(node, b, x, filter, realBias(node, b, 8));
  return storedAs(node, b, isChannelsLast ? nn::toChannelsLast(b, x) : x, 6);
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
  if (node.intAttr("opset") >= 13 || axis == rankOf(x) - 1)
    return storedAs(node, b, nn::softmax(b, x, axis), 3);
  Value rows = nn::softmax(b, array::mergeAxes(b, x, {axis, rankOf(x) - axis}));
  return storedAs(node, b, b.reshapeTo(rows, b.shape(x)), 3);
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

Values linearWhere(const Node &node, Builder &b) {
  Value onTrue = realAt(node, b, 1);
  Value chosen = b.select(node.input(0), onTrue, realAt(node, b, 4));
  return {quantizeLinear(b, chosen, scaleAt(node, 7), dtypeOf(node.rawInput(1)))};
}

const Lowerings quantizationLowerings = {
    {"QuantizeLinear com.microsoft.QuantizeLinear", quantize},
    {"DequantizeLinear com.microsoft.DequantizeLinear", dequantizeOwn},
    {"QLinearConv com.microsoft.QLinearConv", linearConv},
    {"QLinearMatMul", linearMatMul},
    {"com.microsoft.QGemm", linearGemm},
    {"com.microsoft.QLinearAdd", linearBinary<AddOp>},
    {"com.microsoft.QLinearMul", linearBinary<MulOp>},
    {"com.microsoft.QLinearSigmoid", linearSigmoid},
    {"com.microsoft.QLinearLeakyRelu", linearLeakyRelu},
    {"com.microsoft.QLinearSoftmax", linearSoftmax},
    {"com.microsoft.QLinearAveragePool com.microsoft.QLinearGlobalAveragePool", linearAveragePool},
    {"com.microsoft.QLinearConcat", linearConcat},
    {"com.microsoft.QLinearWhere", linearWhere},
};

} // namespace
} // namespace graphkiln::onnx
