#include "decompose/nn/Convolution.h"
#include "decompose/nn/Planar.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Ints perAxis(const Node &node, StringRef name, int64_t count, int64_t fallback) {
  Ints values = node.intsAttr(name, Ints());
  if (values.empty())
    values.assign(count, fallback);
  require(std::ssize(values) == count, name, ' ', values, " must have ", count, " entries");
  for (int64_t value : values)
    require(std::in_range<int32_t>(value), name, ' ', values, " is out of range");
  return values;
}

Values conv(const Node &node, Builder &b) {
  return {convolve(node, b, node.input(0), node.input(1), node.optionalInput(2))};
}

/// A depthwise convolution that continues from the last samples of the call before.
Values causalConv(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value filter = node.input(1);
  requireRank(x, 3, "the input");
  nn::Window window;
  window.dilations = {node.intAttr("dilation", 1)};
  int64_t history = nn::axesOf(window, kernelOf(node, x, filter)).front().span() - 1;
  Value samples = node.hasInput(3) ? b.concat({node.input(3), x}, 2)
                                   : b.pad(x, {0, 0, 0, 0, b.intScalar(history), 0});
  Value result = nn::convolution(b, nn::toChannelsLast(b, samples), nn::toChannelsLast(b, filter),
                                 node.optionalInput(2), window, shapeOf(filter)[0].size());
  if (node.choiceAttr<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}}))
    result = b.mul(result, b.op<lite::LogisticOp>(result));
  return {nn::toChannelsFirst(b, result), b.slice(samples, 2, b.dim(x, 2), history)};
}

Values convTranspose(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t rank = spatialRankOf(x);
  nn::Window window = windowOf(node, rank);
  nn::WindowAxes axes = nn::axesOf(window, kernelOf(node, x, node.input(1)));
  Ints extra = perAxis(node, "output_padding", rank, 0);
  Ints wanted = node.intsAttr("output_shape", Ints());
  require(wanted.empty() || std::ssize(wanted) == rank || std::ssize(wanted) == rank + 2,
          "output_shape ", wanted, " does not fit the input");

  Values sizes;
  window.pads.clear();
  for (int64_t i = 0; i < rank; ++i) {
    const nn::WindowAxis &axis = axes[i];
    // The full result is `stride * length + overhang` long, and padding is what is cut from it.
    int64_t overhang = axis.span() - axis.stride + extra[i];
    int64_t cut = axis.padding == nn::Padding::Explicit ? axis.before + axis.after
                                                        : std::max<int64_t>(overhang, 0);
    if (!wanted.empty())
      cut = checkedAdd(checkedMul(axis.stride, shapeOf(x)[i + 2].size()), overhang) -
            std::clamp<int64_t>(wanted.end()[i - rank], -1, INT32_MAX);
    int64_t before = axis.before;
    if (!wanted.empty() || axis.padding != nn::Padding::Explicit)
      before = std::max<int64_t>(axis.padding == nn::Padding::Same ? cut / 2 : cut - cut / 2, 0);
    window.pads.append({before, std::max<int64_t>(cut - before, 0)});
    Value stretched = b.mul(b.dim(x, i + 2), axis.stride);
    sizes.push_back(overhang == cut ? stretched : b.add(stretched, b.intScalar(overhang - cut)));
  }
  window.padding = nn::Padding::Explicit;
  int64_t groups = groupsOf(node, "group");
  Value result = nn::transposedConvolution(b, nn::toChannelsLast(b, x),
                                           nn::transposedFilter(b, node.input(1), groups),
                                           node.optionalInput(2), window, sizes, groups);
  return {nn::toChannelsFirst(b, result)};
}

Values col2Im(const Node &node, Builder &b) {
  Value columns = node.input(0);
  requireRank(columns, 3, "the input");
  Ints image = node.intsInput(1);
  Ints block = node.intsInput(2);
  require(!image.empty() && image.size() == block.size(),
          "image_shape and block_shape differ in length");
  nn::WindowAxes axes = nn::axesOf(windowOf(node, std::ssize(image)), block);
  return {nn::columnsToImage(b, columns, image, axes)};
}

const Lowerings convolutionLowerings = {
    {"Conv", conv, "One to three spatial axes."},
    {"ConvTranspose", convTranspose, "One to three spatial axes."},
    {"CausalConvWithState", causalConv},
    {"Col2Im", col2Im, "Both shapes must be constant."},
};

} // namespace

int64_t spatialRankOf(Value x) {
  require(rankOf(x) >= 3, "shape ", shapeOf(x), " has no spatial axis");
  return rankOf(x) - 2;
}

nn::Window windowOf(const Node &node, int64_t spatialRank) {
  nn::Window window;
  window.strides = perAxis(node, "strides", spatialRank, 1);
  window.dilations = perAxis(node, "dilations", spatialRank, 1);
  window.padding =
      node.choiceAttr<nn::Padding>("auto_pad", {{"NOTSET", nn::Padding::Explicit},
                                                {"", nn::Padding::Explicit},
                                                {"VALID", nn::Padding::Explicit},
                                                {"SAME_UPPER", nn::Padding::Same},
                                                {"SAME_LOWER", nn::Padding::SameLower}});
  // `auto_pad` overrules `pads`.
  Ints pads = perAxis(node, "pads", 2 * spatialRank, 0);
  if (window.padding == nn::Padding::Explicit && node.stringAttr("auto_pad", "") != "VALID")
    for (int64_t axis = 0; axis < spatialRank; ++axis)
      window.pads.append({pads[axis], pads[spatialRank + axis]});
  return window;
}

Ints kernelOf(const Node &node, Value x, Value filter) {
  requireRank(filter, rankOf(x), "the filter");
  Ints kernel = Shape(ArrayRef(shapeOf(filter).dims()).drop_front(2)).sizes();
  require(node.intsAttr("kernel_shape", kernel) == kernel,
          "kernel_shape differs from the filter's ", kernel);
  return kernel;
}

int64_t groupsOf(const Node &node, StringRef name) {
  int64_t groups = node.intAttr(name, 1);
  require(groups > 0 && std::in_range<int32_t>(groups), name, ' ', groups, " is out of range");
  return groups;
}

Value convolve(const Node &node, Builder &b, Value x, Value filter, Value bias) {
  nn::Window window = windowOf(node, spatialRankOf(x));
  kernelOf(node, x, filter);
  Value image = nn::toChannelsLast(b, x);
  return nn::toChannelsFirst(b, nn::convolution(b, image, nn::toChannelsLast(b, filter), bias,
                                                window, groupsOf(node, "group")));
}

} // namespace graphkiln::onnx
