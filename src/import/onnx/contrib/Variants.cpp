// Ops that ONNX once had, or that ONNX Runtime adds, and that are near to standard ones.

#include "decompose/nn/Activations.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Values scale(const Node &node, Builder &b) {
  return {scaled(b, node.input(0), node.floatAttr("scale", 1))};
}

Values imageScaler(const Node &node, Builder &b) {
  Value x = scale(node, b).front();
  ArrayRef<float> bias = node.floatsAttr("bias");
  if (bias.empty())
    return {x};
  return {b.add(x, alongChannels(b, b.constant(Tensor::from<float>(std::ssize(bias), bias)), x))};
}

Values parametricSoftplus(const Node &node, Builder &b) {
  Value x = nn::softplus(b, scaled(b, node.input(0), node.floatAttr("beta", 1)));
  return {scaled(b, x, node.floatAttr("alpha", 1))};
}

Values crop(const Node &node, Builder &b) {
  Value x = node.input(0);
  requireRank(x, 4, "the input");
  // Left, top, right and bottom; height and width.
  Ints border = node.intsAttr("border"), sizes = node.intsAttr("scale", Ints());
  require(border.size() == 4 && *llvm::min_element(border) >= 0 &&
              (sizes.empty() || (sizes.size() == 2 && *llvm::min_element(sizes) >= 0)),
          "border must be four sizes, and scale two");
  for (int64_t axis : {2, 3}) {
    int64_t before = border[3 - axis], after = border[5 - axis];
    x = b.slice(x, axis, before,
                sizes.empty() ? b.sub(b.dim(x, axis), before + after)
                              : b.intScalar(sizes[axis - 2]));
  }
  return {x};
}

Values expandDims(const Node &node, Builder &b) {
  return {b.expandDims(node.input(0), node.intInput(1))};
}

Values sampledAtGrid(const Node &node, Builder &) {
  return node.lowerAs("GridSample", node.inputs());
}

Values channelsLastMaxPool(const Node &node, Builder &b) {
  Value x = nn::toChannelsFirst(b, node.input(0));
  return {nn::toChannelsLast(b, node.lowerAs("MaxPool", {x}).front())};
}

Values rangeWithOptionalStep(const Node &node, Builder &b) {
  Value start = node.input(0);
  return node.lowerAs(
      "Range", {start, node.input(1), node.hasInput(2) ? node.input(2) : b.scalarLike(start, 1)});
}

Values wideIntegerMatMul(const Node &node, Builder &b) {
  if (isUnsigned(dtypeOf(node.input(0))) && isUnsigned(dtypeOf(node.input(1))))
    unsupported("uint32 sums are not supported");
  return node.lowerAs("MatMul", {toInt32(b, node.input(0)), toInt32(b, node.input(1))});
}

/// A tensor, with its scale and zero point at two other positions.
Value realsAt(const Node &node, Builder &b, size_t index, size_t scale, size_t zeroPoint) {
  if (!node.hasInput(index))
    return {};
  return dequantizeLinear(b, node.rawInput(index),
                          {node.input(scale), node.optionalInput(zeroPoint)});
}

Values quantizedEmbedding(const Node &node, Builder &b) {
  enum : uint8_t { FirstTable = 2, Mask = 7, FirstScale, FirstZeroPoint = 13 };
  Values inputs{node.input(0), node.optionalInput(1)};
  for (size_t table = 0; FirstTable + table < Mask; ++table)
    inputs.push_back(
        realsAt(node, b, FirstTable + table, FirstScale + table, FirstZeroPoint + table));
  inputs.push_back(node.optionalInput(Mask));
  return node.lowerAs("com.microsoft.EmbedLayerNormalization", inputs);
}

/// Its matrices are transposed, and have a scale for each direction or for each of its columns.
Values quantizedLstm(const Node &node, Builder &b) {
  constexpr size_t firstScale = 8;
  Values inputs;
  for (size_t index = 0; index < firstScale; ++index)
    inputs.push_back(node.optionalInput(index));
  for (size_t matrix : {1, 2}) {
    requireRank(node.input(matrix), 3, "W and R");
    Values directions = b.unpack(node.input(matrix), 0);
    for (auto [index, weights] : llvm::enumerate(directions)) {
      auto own = [&, row = b.intScalar(static_cast<int64_t>(index))](size_t offset) {
        return b.gather(node.input(firstScale + 2 * (matrix - 1) + offset), row);
      };
      weights = dequantizeLinear(b, b.transpose(weights, {1, 0}), {own(0), own(1), 0});
    }
    inputs[matrix] = b.pack(directions, 0);
  }
  return node.lowerAs("LSTM", inputs);
}

const Lowerings variantLowerings = {
    {"Scale", scale},
    {"ImageScaler", imageScaler},
    {"ParametricSoftplus", parametricSoftplus},
    {"Crop", crop},
    {"com.microsoft.ExpandDims", expandDims, "The axis must be constant."},
    {"com.microsoft.GridSample", sampledAtGrid},
    {"com.microsoft.NhwcMaxPool", channelsLastMaxPool, "", OnQuantized::KeepScale},
    {"com.microsoft.Range", rangeWithOptionalStep},
    {"com.microsoft.MatMulInteger16", wideIntegerMatMul},
    {"com.microsoft.QEmbedLayerNormalization", quantizedEmbedding},
    {"com.microsoft.DynamicQuantizeLSTM", quantizedLstm, "Its inputs are not rounded."},
};

} // namespace
} // namespace graphkiln::onnx
