#include "decompose/nn/Convolution.h"

#include "decompose/array/Axes.h"
#include "support/Limits.h"

namespace graphkiln::nn {
namespace {

using lite::rankOf;
using lite::shapeOf;
using Options = SmallVector<Option, 8>;

WindowAxes axesOfFilter(Value input, Value filter, const Window &window, int64_t firstSpatial) {
  int64_t count = rankOf(filter) - 1 - firstSpatial;
  if (count < 1 || count > 3)
    unsupported("a convolution over ", count, " axes");
  require(!shapeOf(input).hasRank() || rankOf(input) == count + 2, "the input ", shapeOf(input),
          " does not fit the filter ", shapeOf(filter));
  return axesOf(window, ArrayRef(shapeOf(filter).sizesOrDynamic()).slice(firstSpatial, count));
}

/// The same window behind a first axis of length 1.
Window asTwoDimensional(Window window) {
  for (Ints *list : {&window.strides, &window.dilations})
    if (!list->empty())
      list->insert(list->begin(), 1);
  if (!window.pads.empty())
    window.pads.insert(window.pads.begin(), 2, 0);
  return window;
}

Value biasOrZeros(Builder &b, Value bias, Value filter, int64_t channelAxis) {
  if (bias)
    return bias;
  int64_t channels = shapeOf(filter)[channelAxis].size();
  require(std::cmp_less_equal(channels, limits::foldedBytes / sizeof(float)), "a bias for ",
          channels, " channels is over the limit of ", formatBytes(limits::foldedBytes));
  return b.constant(Tensor::zeros(lite::dtypeOf(filter), {channels}));
}

Options strideOptions(lite::Padding padding, ArrayRef<WindowAxis> axes) {
  Options options{{"padding", padding},
                  {"stride_h", axes[axes.size() - 2].stride},
                  {"stride_w", axes.back().stride}};
  if (axes.size() == 3)
    options.emplace_back("stride_d", axes[0].stride);
  return options;
}

/// Pads `input` unless the op can, and gives the op's options.
Options placeWindows(Builder &b, Value &input, ArrayRef<WindowAxis> axes) {
  lite::Shape shape = shapeOf(input);
  std::optional<lite::Padding> padding =
      builtinPadding(shape.hasRank() ? shape : lite::Shape::anonymous(std::ssize(axes) + 2), axes);
  if (!padding)
    input = padForWindows(b, input, axes);
  Options options = strideOptions(padding.value_or(lite::Padding::Valid), axes);
  options.append(
      {{"dilation_h", axes[axes.size() - 2].dilation}, {"dilation_w", axes.back().dilation}});
  if (axes.size() == 3)
    options.emplace_back("dilation_d", axes[0].dilation);
  return options;
}

/// The runtime's op has no groups. This sums a depthwise convolution of the frames for each step in
/// depth, where that one would need an op for each channel.
Value depthwise3d(Builder &b, Value input, Value filter, Value bias, ArrayRef<WindowAxis> axes,
                  int64_t groups) {
  Window window{{axes[1].stride, axes[2].stride}, {axes[1].dilation, axes[2].dilation}};
  Values taps = tapsAlong(b, padForWindows(b, input, axes), 1, axes[0]);
  Value sum;
  for (auto [frames, weights] : llvm::zip_equal(taps, b.unpack(filter, 1))) {
    Value part = convolution(b, array::mergeLeadingAxes(b, frames, 2), weights,
                             sum ? Value() : bias, window, groups);
    sum = sum ? b.add(sum, part) : part;
  }
  return b.reshapeTo(sum,
                     b.vector({array::sizesOf(b, taps[0], 0, 2), array::sizesOf(b, sum, 1, 4)}));
}

Value convolution3d(Builder &b, Value input, Value filter, Value bias, ArrayRef<WindowAxis> axes,
                    int64_t groups) {
  if (groups > axes[0].size && shapeOf(filter)[-1] == 1 && shapeOf(input).hasRank())
    return depthwise3d(b, input, filter, bias, axes, groups);
  Options options = placeWindows(b, input, axes);
  Values results;
  for (auto [part, weights, offsets] :
       llvm::zip_equal(b.split(input, -1, groups), b.split(filter, 0, groups),
                       b.split(biasOrZeros(b, bias, filter, 0), 0, groups)))
    results.push_back(b.op<lite::Conv3DOp>({part, b.moveAxis(weights, 0, -1), offsets}, options));
  return b.concat(results, -1);
}

/// Puts `step - 1` zeros between neighbours.
Value spreadOut(Builder &b, Value input, int64_t axis, int64_t step) {
  if (step == 1)
    return input;
  SmallVector<Operand> amounts(2 * (rankOf(input) + 1), 0);
  amounts[2 * (axis + 1) + 1] = step - 1;
  SmallVector<Operand> sizes(llvm::to_vector_of<Operand>(b.dims(input)));
  Value length = b.mul(sizes[axis], step);
  sizes[axis] = length;
  Value spread = b.reshapeTo(b.pad(b.expandDims(input, axis + 1), amounts), b.vector(sizes));
  return b.slice(spread, axis, 0, b.sub(length, step - 1));
}

Value builtinTransposed(Builder &b, Value input, Value filter, Value bias, lite::Padding padding,
                        ArrayRef<WindowAxis> axes, ArrayRef<Value> outputSizes) {
  SmallVector<Operand> sizes{b.dim(input, 0)};
  sizes.append(outputSizes.begin(), outputSizes.end());
  sizes.push_back(b.dim(filter, 0));
  for (auto [i, axis] : llvm::enumerate(axes))
    filter = spreadOut(b, filter, static_cast<int64_t>(i) + 1, axis.dilation);
  bias = biasOrZeros(b, bias, filter, 0);
  Options options = strideOptions(padding, axes);
  if (axes.size() == 2)
    return b.op<lite::TransposeConvOp>({b.vector(sizes), filter, input, bias}, options);
  return b.op<lite::Conv3DTransposeOp>({b.vector(sizes), b.moveAxis(filter, 0, 3), input, bias},
                                       options);
}

/// The runtime's padding under which the forward convolution maps the output's sizes to the
/// input's. The kernel checks this itself for dynamic sizes.
std::optional<lite::Padding> transposedPadding(Value input, ArrayRef<WindowAxis> axes,
                                               ArrayRef<Value> outputSizes) {
  lite::Dims output{1};
  for (Value size : outputSizes)
    output.push_back(knownSize(size));
  std::optional<lite::Padding> padding = builtinPadding(output, axes);
  for (int64_t i = 1; padding && i <= std::ssize(axes); ++i) {
    if (!output[i].isStatic())
      continue;
    int64_t starts =
        output[i].size() - (padding == lite::Padding::Same ? 0 : axes[i - 1].span() - 1);
    if (starts < 1 || differ(ceilDiv(starts, axes[i - 1].stride), shapeOf(input)[i]))
      return std::nullopt;
  }
  return padding;
}

/// Every position that some window reaches.
Value fullTransposed(Builder &b, Value input, Value filter, Value bias, ArrayRef<WindowAxis> axes,
                     ArrayRef<Value> fullSizes, int64_t groups) {
  if (groups == 1)
    return builtinTransposed(b, input, filter, bias, lite::Padding::Valid, axes, fullSizes);
  // The runtime's op has no groups, but a mirrored filter over a spread-out input does the same.
  Window window;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    int64_t position = static_cast<int64_t>(i) + 1;
    input = spreadOut(b, input, position, axis.stride);
    filter = array::reverse(b, filter, position);
    window.dilations.push_back(axis.dilation);
    window.pads.append(2, axis.span() - 1);
  }
  return convolution(b, input, filter, bias, window, groups);
}

Value croppedTransposed(Builder &b, Value input, Value filter, Value bias,
                        ArrayRef<WindowAxis> axes, ArrayRef<Value> outputSizes, int64_t groups) {
  Values fullSizes;
  SmallVector<Operand> begins{0};
  SmallVector<Operand> sizes{-1};
  SmallVector<Operand> extension{0, 0};
  bool extends = false;
  for (auto [i, axis, size] : llvm::enumerate(axes, outputSizes)) {
    Value last = b.sub(b.dim(input, static_cast<int64_t>(i) + 1), 1);
    fullSizes.push_back(b.add(b.mul(last, axis.stride), axis.span()));
    begins.push_back(paddingAmounts(b, size, axis).first);
    sizes.push_back(size);
    Value missing = b.maximum(b.sub(b.add(size, begins.back()), fullSizes.back()), 0);
    extension.append({0, missing});
    extends = extends || lite::splatOf(missing) != 0;
  }
  begins.push_back(0);
  sizes.push_back(-1);
  extension.append({0, 0});
  Value full = fullTransposed(b, input, filter, extends ? Value() : bias, axes, fullSizes, groups);
  Value result = b.op<lite::SliceOp>({b.pad(full, extension), b.vector(begins), b.vector(sizes)});
  return extends && bias ? b.add(result, bias) : result;
}

} // namespace

Value convolution(Builder &b, Value input, Value filter, Value bias, const Window &window,
                  int64_t groups) {
  WindowAxes axes = axesOfFilter(input, filter, window, 1);
  int64_t outputs = shapeOf(filter)[0].size();
  require(
      groups > 0 && outputs % groups == 0 &&
          !(shapeOf(input).hasRank() && differ(shapeOf(input)[-1], shapeOf(filter)[-1] * groups)),
      "the input ", shapeOf(input), " and the filter ", shapeOf(filter), " do not make ",
      counted(groups, "group"));
  if (axes.size() == 3)
    return convolution3d(b, input, filter, bias, axes, groups);
  if (axes.size() == 1)
    return b.squeeze(convolution(b, b.expandDims(input, 1), b.expandDims(filter, 1), bias,
                                 asTwoDimensional(window), groups),
                     {1});
  if (groups > 1 && shapeOf(filter)[-1] == 1)
    return depthwiseConvolution(b, input, b.moveAxis(b.squeeze(filter, {3}), 0, -1), bias, window,
                                outputs / groups);
  Options options = placeWindows(b, input, axes);
  return b.op<lite::Conv2DOp>({input, filter, biasOrZeros(b, bias, filter, 0)}, options);
}

Value depthwiseConvolution(Builder &b, Value input, Value filter, Value bias, const Window &window,
                           int64_t multiplier) {
  WindowAxes axes = axesOfFilter(input, filter, window, 0);
  require(multiplier > 0, "the depth multiplier is ", multiplier);
  if (axes.size() != 2)
    return convolution(b, input, b.expandDims(b.moveAxis(filter, -1, 0), -1), bias, window,
                       shapeOf(filter)[-1].size() / multiplier);
  Options options = placeWindows(b, input, axes);
  options.emplace_back("depth_multiplier", multiplier);
  return b.op<lite::DepthwiseConv2DOp>(
      {input, b.expandDims(filter, 0), biasOrZeros(b, bias, filter, -1)}, options);
}

Value transposedConvolution(Builder &b, Value input, Value filter, Value bias, const Window &window,
                            ArrayRef<Value> outputSizes, int64_t groups) {
  WindowAxes axes = axesOfFilter(input, filter, window, 1);
  require(outputSizes.size() == axes.size(), "the output's shape does not fit the filter");
  if (axes.size() == 1)
    return b.squeeze(transposedConvolution(b, b.expandDims(input, 1), b.expandDims(filter, 1), bias,
                                           asTwoDimensional(window),
                                           {b.intScalar(1), outputSizes[0]}, groups),
                     {1});
  std::optional<lite::Padding> padding = transposedPadding(input, axes, outputSizes);
  if (padding && groups == 1)
    return builtinTransposed(b, input, filter, bias, *padding, axes, outputSizes);
  return croppedTransposed(b, input, filter, bias, axes, outputSizes, groups);
}

} // namespace graphkiln::nn
