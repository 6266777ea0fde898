#include "decompose/nn/Convolution.h"
#include "decompose/nn/Planar.h"
#include "import/torch/lowerings/nn/Layers.h"

namespace graphkiln::torch {
namespace {

Value transposedLayer(const Node &node, Builder &b, Value x, Value filter,
                      const nn::Window &window) {
  int64_t rank = rankOf(filter) - 2;
  Ints kernel = Shape(ArrayRef(shapeOf(filter).dims()).drop_front(2)).sizes();
  Ints extra = node.perAxis("output_padding", rank, Ints{0});
  Values sizes;
  for (auto [i, axis] : llvm::enumerate(nn::axesOf(window, kernel))) {
    int64_t overhang = axis.span() - axis.stride + extra[i] - axis.before - axis.after;
    Value stretched = b.mul(b.dim(x, static_cast<int64_t>(i) + 1), axis.stride);
    sizes.push_back(overhang == 0 ? stretched : b.add(stretched, b.intScalar(overhang)));
  }
  int64_t groups = node.integer("groups", 1);
  return nn::transposedConvolution(b, x, nn::transposedFilter(b, filter, groups),
                                   node.optional("bias"), window, sizes, groups);
}

Values convolution(const Node &node, Builder &b) {
  node.ignoreAttrs({"output_padding", "benchmark", "deterministic", "allow_tf32"});
  Value filter = node.tensor("weight");
  int64_t rank = rankOf(filter) - 2;
  require(rank >= 1 && rank <= 3, "a filter of shape ", shapeOf(filter), " has the wrong rank");
  if (!isFloat(dtypeOf(filter)))
    unsupported("convolutions of integers are not supported");
  nn::Window window = windowOf(node, rank);
  return onChannelsLast(b, node.self(), rank, [&](Value x) -> Values {
    if (node.op().contains("transpose") || node.boolAttr("transposed"))
      return {transposedLayer(node, b, x, filter, window)};
    return {nn::convolution(b, x, nn::toChannelsLast(b, filter), node.optional("bias"), window,
                            node.integer("groups", 1))};
  });
}

nn::WindowAxes patchAxes(const Node &node) {
  return nn::axesOf(windowOf(node, 2), node.perAxis("kernel_size", 2));
}

Values imageToColumns(const Node &node, Builder &b) {
  Value x = node.self();
  bool hasBatch = rankOf(x) == 4;
  nn::WindowAxes axes = patchAxes(node);
  x = nn::padForWindows(b, nn::toChannelsLast(b, hasBatch ? x : b.expandDims(x, 0)), axes);
  // [batch, rows, kernel rows, columns, kernel columns, channels]
  x = nn::framesAlong(b, nn::framesAlong(b, x, 2, axes[1]), 1, axes[0]);
  x = array::mergeAxes(b, b.transpose(x, {0, 5, 2, 4, 1, 3}), {1, 3, 2});
  return {hasBatch ? x : b.squeeze(x, {0})};
}

Values columnsToImage(const Node &node, Builder &b) {
  Value x = node.self();
  bool hasBatch = rankOf(x) == 3;
  x = nn::columnsToImage(b, hasBatch ? x : b.expandDims(x, 0), node.perAxis("output_size", 2),
                         patchAxes(node));
  return {hasBatch ? x : b.squeeze(x, {0})};
}

template <auto Function> Values movePixels(const Node &node, Builder &b) {
  Value x = node.self();
  int64_t batch = rankOf(x) - 3;
  Value image = Function(b, array::mergeLeadingAxes(b, x, std::max<int64_t>(batch, 0)),
                         node.integer(node.at(1).key), true);
  return {b.reshapeTo(image,
                      b.vector({array::sizesOf(b, x, 0, batch), array::sizesOf(b, image, 1, 4)}))};
}

Values shuffleChannels(const Node &node, Builder &b) {
  Value x = node.self();
  Value grid = b.reshapeTo(b.range(b.dim(x, 1)), b.vector({node.size("groups"), -1}));
  return {b.gather(x, array::flatten(b, b.transpose(grid, {1, 0})), 1)};
}

const Lowerings convolutionLowerings = {
    {"conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution "
     "_convolution",
     convolution},
    {"im2col", imageToColumns},
    {"col2im", columnsToImage},
    {"pixel_shuffle", movePixels<nn::depthToSpace>},
    {"pixel_unshuffle", movePixels<nn::spaceToDepth>},
    {"channel_shuffle", shuffleChannels},
};

} // namespace

nn::Window windowOf(const Node &node, int64_t spatialRank, const Ints &defaultStrides) {
  nn::Window window{node.perAxis("stride", spatialRank, defaultStrides),
                    node.perAxis("dilation", spatialRank, Ints{1})};
  if (node.has("padding") && !node.argument("padding").strings.empty()) {
    window.padding = node.choiceAttr<nn::Padding>(
        "padding", {{"valid", nn::Padding::Explicit}, {"same", nn::Padding::Same}});
    return window;
  }
  for (int64_t amount : node.perAxis("padding", spatialRank, Ints{0}))
    window.pads.append(2, amount);
  return window;
}

Values onChannelsLast(Builder &b, Value x, int64_t spatialRank, function_ref<Values(Value)> layer) {
  bool hasBatch = rankOf(x) == spatialRank + 2;
  require(hasBatch || rankOf(x) == spatialRank + 1, "shape ", shapeOf(x), " has the wrong rank");
  Values results = layer(nn::toChannelsLast(b, hasBatch ? x : b.expandDims(x, 0)));
  for (Value &result : results) {
    result = nn::toChannelsFirst(b, result);
    result = hasBatch ? result : b.squeeze(result, {0});
  }
  return results;
}

} // namespace graphkiln::torch
