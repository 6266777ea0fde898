#include "decompose/array/Padding.h"
#include "decompose/nn/Convolution.h"
#include "decompose/nn/Pooling.h"
#include "decompose/nn/Products.h"
#include "decompose/nn/Resize.h"
#include "import/tf/lowerings/nn/Layout.h"

namespace graphkiln::tf {
namespace {

nn::Window windowOf(const Node &node, const Layout &layout) {
  node.ignoreAttrs({"use_cudnn_on_gpu"});
  return layout.window(node.intsAttr("strides"), "dilations");
}

/// TensorFlow leaves the groups to be told from the channels, which must therefore be known.
int64_t groupsOf(const lite::Dim &channels, Value filter) {
  int64_t perGroup = shapeOf(filter)[-2].size();
  require(perGroup > 0, "the filter ", shapeOf(filter), " is empty");
  return channels.isStatic() ? std::max<int64_t>(channels.size() / perGroup, 1) : 1;
}

/// The filter is [spatial..., in / groups, out].
Values convolution(const Node &node, Builder &b) {
  Value filter = node.input(1);
  Layout layout(node, rankOf(filter) - 2);
  if (node.intAttr("batch_dims", 1) != 1)
    unsupported("a convolution with other than one batch axis");
  Value input = layout.enter(b, node.input(0));
  int64_t groups = shapeOf(input).hasRank() ? groupsOf(shapeOf(input)[-1], filter) : 1;
  groups = std::max(groups, node.intAttr("groups", 1));
  return {layout.leave(
      b, nn::convolution(b, input, b.moveAxis(filter, -1, 0), {}, windowOf(node, layout), groups))};
}

/// The filter is [height, width, in, multiplier].
Values depthwiseConvolution(const Node &node, Builder &b) {
  Layout layout(node, 2);
  Value filter = node.input(1);
  require(rankOf(filter) == 4, "the filter is ", shapeOf(filter));
  return {
      layout.leave(b, nn::depthwiseConvolution(b, layout.enter(b, node.input(0)),
                                               array::mergeAxes(b, filter, {1, 1, 2}), {},
                                               windowOf(node, layout), shapeOf(filter)[3].size()))};
}

/// The entries of the first input, a shape, from `first` on.
Values requestedSizes(const Node &node, Builder &b, int64_t first, int64_t count) {
  Value shape = b.cast(node.input(0), DType::Int32);
  Values sizes;
  for (int64_t axis = first; axis < first + count; ++axis)
    sizes.push_back(b.gather(shape, b.intScalar(axis)));
  return sizes;
}

Value transposed(const Node &node, Builder &b, const Layout &layout, Value filter, int64_t groups) {
  int64_t spatialRank = rankOf(filter) - 2;
  bool onlySpatial = shapeOf(node.input(0))[0] == spatialRank;
  Values sizes = requestedSizes(node, b, onlySpatial ? 0 : layout.firstSpatialAxis(), spatialRank);
  return layout.leave(b, nn::transposedConvolution(b, layout.enter(b, node.input(2)), filter, {},
                                                   windowOf(node, layout), sizes, groups));
}

/// The filter is that of the forward convolution: [spatial..., out / groups, in].
Values transposedConvolution(const Node &node, Builder &b) {
  Value filter = node.input(1);
  int64_t rank = rankOf(filter);
  Layout layout(node, rank - 2);
  int64_t groups = 1;
  if (shapeOf(node.input(0))[0] == rank) {
    Value channels = requestedSizes(node, b, layout.firstSpatialAxis() == 1 ? rank - 1 : 1, 1)[0];
    groups = groupsOf(nn::knownSize(channels), filter);
  }
  Value regrouped = b.concat(b.split(filter, -1, groups), -2);
  return {transposed(node, b, layout, b.moveAxis(regrouped, -2, 0), groups)};
}

Values transposedDepthwise(const Node &node, Builder &b) {
  Value filter = node.input(1);
  return {
      transposed(node, b, Layout(node, 2), b.moveAxis(filter, 2, 0), shapeOf(filter)[2].size())};
}

Values biasAdd(const Node &node, Builder &b) {
  return {b.add(node.input(0), alongChannels(node, b, node.input(1), node.input(0)))};
}

/// Grey-scale dilation: the maximum of the input plus the filter over each window.
Values dilation(const Node &node, Builder &b) {
  Value input = node.input(0);
  Value filter = node.input(1);
  require(rankOf(input) == 4 && rankOf(filter) == 3, "the input ", shapeOf(input),
          " does not fit the filter ", shapeOf(filter));
  nn::WindowAxes axes = nn::axesOf(Layout(node, 2).window(node.intsAttr("strides"), "rates"),
                                   {shapeOf(filter)[0].size(), shapeOf(filter)[1].size()});
  Value padded = nn::padForWindows(b, input, axes, array::lowestScalar(b, lite::dtypeOf(input)));
  Values taps = nn::windowTaps(b, padded, axes);
  Values offsets = b.unpack(array::mergeAxes(b, filter, {2, 1}), 0);
  if (!isFloat(lite::dtypeOf(input)) && padded != input)
    unsupported("padded dilation of ", lite::dtypeOf(input));
  Value result;
  for (auto [tap, offset] : llvm::zip_equal(taps, offsets))
    result = result ? b.maximum(result, b.add(tap, offset)) : b.add(tap, offset);
  return {nn::mayMissInput(input, axes) ? b.maximum(result, std::numeric_limits<float>::lowest())
                                        : result};
}

/// Moves each spatial axis' window into the channels, the last axis first.
Value windowsAsChannels(Builder &b, Value input, ArrayRef<nn::WindowAxis> axes) {
  int64_t rank = rankOf(input);
  Value result = nn::padForWindows(b, input, axes);
  Ints groups(rank, 1);
  groups.back() = 2;
  for (int64_t axis = rank - 2; axis > 0; --axis) {
    Value windows = nn::framesAlong(b, result, axis, axes[axis - 1]);
    result = array::mergeAxes(b, b.moveAxis(windows, axis + 1, -2), groups);
  }
  return result;
}

Values patches(const Node &node, Builder &b) {
  Layout layout(node, rankOf(node.input(0)) - 2);
  nn::WindowAxes axes = nn::axesOf(layout.window(node.intsAttr("strides"), "rates"),
                                   layout.spatial(node.intsAttr("ksizes")));
  return {windowsAsChannels(b, node.input(0), axes)};
}

/// The sum, over all windows, of each window times the gradient of its result.
Values filterGradient(const Node &node, Builder &b) {
  Ints sizes = node.intsInput(1);
  int64_t rank = rankOf(node.input(0));
  require(rank > 2 && std::ssize(sizes) == rank, "the filter ", sizes, " does not fit the input");
  Layout layout(node, rank - 2);
  Value input = layout.enter(b, node.input(0));
  require(*llvm::min_element(sizes) > 0, "the filter ", sizes, " is empty");
  // A depthwise filter has a group for each channel, and its outputs in that order.
  bool isDepthwise = node.op().starts_with("Depthwise");
  lite::Dim channels = shapeOf(input)[-1];
  int64_t groups = isDepthwise           ? sizes[rank - 2]
                   : channels.isStatic() ? channels.size() / sizes[rank - 2]
                                         : 1;
  nn::WindowAxes axes = nn::axesOf(windowOf(node, layout), ArrayRef(sizes).drop_back(2));
  Value windows = array::mergeLeadingAxes(b, windowsAsChannels(b, input, axes), rank - 1);
  Value gradients = array::mergeLeadingAxes(b, layout.enter(b, node.input(2)), rank - 1);
  if (groups <= 1)
    return {b.reshape(nn::matMul(b, windows, gradients, /*transposeLhs=*/true), sizes)};
  windows = b.reshape(windows, {-1, product(ArrayRef(sizes).drop_back(2)), groups,
                                isDepthwise ? 1 : sizes[rank - 2]});
  gradients =
      b.reshape(gradients, {-1, groups, isDepthwise ? sizes.back() : sizes.back() / groups});
  return {b.reshape(nn::einsum(b, "pkgc,pgo->kcgo", {windows, gradients}), sizes)};
}

/// What `optimize_for_inference` makes of a convolution after a mirror pad, and perhaps a resize.
Values mirroredConvolution(const Node &node, Builder &b) {
  Value input = node.input(0);
  bool resizes = node.op() == "FusedResizeAndPadConv2D";
  if (resizes) {
    nn::Resize how{nn::Interpolation::Linear};
    if (node.boolAttr("resize_align_corners", false))
      how.coordinates = nn::Coordinates::AlignCorners;
    Values sizes = b.unpack(b.reshape(node.input(1), {2}), 0);
    input = nn::resize(b, input, {{1, sizes[0], {}}, {2, sizes[1], {}}}, how);
  }
  bool reflects = node.stringAttr("mode") == "REFLECT";
  input = array::pad(b, input, node.input(resizes ? 2 : 1),
                     reflects ? array::PadMode::Reflect : array::PadMode::Symmetric);
  return {nn::convolution(b, input, b.moveAxis(node.input(resizes ? 3 : 2), -1, 0), {},
                          windowOf(node, Layout(node, 2)))};
}

const Lowerings convolutionsLowerings{
    {"Conv Conv2D Conv3D", convolution},
    {"DepthwiseConv2dNative", depthwiseConvolution},
    {"Conv2DBackpropInput Conv3DBackpropInputV2", transposedConvolution},
    {"DepthwiseConv2dNativeBackpropInput", transposedDepthwise},
    {"Conv2DBackpropFilter Conv3DBackpropFilterV2 "
     "DepthwiseConv2dNativeBackpropFilter",
     filterGradient},
    {"FusedPadConv2D FusedResizeAndPadConv2D", mirroredConvolution},
    {"BiasAdd BiasAddV1", biasAdd},
    {"Dilation2D", dilation},
    {"ExtractImagePatches ExtractVolumePatches", patches},
};

} // namespace
} // namespace graphkiln::tf
