// Convolutions with so few channels on one side that XNNPACK's kernels run nearly empty.

#include "optimize/Match.h"
#include "runtime/speed/Window.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

std::optional<Convolution> matchUngrouped(Operation *op) {
  std::optional<Convolution> layer = isa<Conv2DOp>(op) ? matchConvolution(op) : std::nullopt;
  bool fits = layer && hasPlainRows(layer->filter) && layer->sweeps[1].taps > 1 &&
              shapeOf(layer->input)[3] == shapeOf(layer->filter)[3];
  return fits ? layer : std::nullopt;
}

} // namespace

// conv(x, w) [stride = width of w]  ->  conv(x with each patch's columns as channels, w likewise)
// The stem of a vision transformer then has a tap for each row of a patch, not for each pixel.
void foldPatchColumns(Operation *op, Tuner &tuner) {
  std::optional<Convolution> layer = matchUngrouped(op);
  if (!layer)
    return;
  Sweep w = layer->sweeps[1];
  Dims sizes = shapeOf(layer->input).dims();
  if (w.stride != w.taps || w.dilation != 1 || w.before != 0 || w.after != 0 ||
      !sizes[2].isStatic() || sizes[2].size() % w.taps != 0)
    return;
  sizes[2] = sizes[2].size() / w.taps;
  sizes[3] = sizes[3] * w.taps;
  std::optional<Ints> folded = optimizer::reshapeSizes(sizes);
  if (!folded)
    return;
  Form form = [&](Draft &b) {
    Ints filter = shapeOf(layer->filter).sizes();
    Convolution rows = *layer;
    rows.input = b.reshape(rows.input, *folded);
    rows.filter = pickRows(b, rows.filter, {filter[0], filter[1], 1, folded->back()},
                           sequence(0, filter[0] * filter[1] * filter[2]));
    rows.sweeps[1] = {};
    return Values{buildConvolution(b, rows, false, elementTypeOf(op->getResult(0)))};
  };
  tuner.choose({op, layer->padding}, form, 0.96);
}

// conv(x, w)  ->  conv(conv(x, each column of w as channels), ones that add the columns up)
// For the last float layer of a network that gives a picture or a mask.
void convolveColumnsApart(Operation *op, Tuner &tuner) {
  constexpr int64_t mostColumns = 16;
  std::optional<Convolution> layer = matchUngrouped(op);
  if (!layer || !isFloat32(layer->input) || !isFloat32(layer->filter) ||
      isQuantized(undequantized(layer->filter)))
    return;
  Ints filter = shapeOf(layer->filter).sizes();
  int64_t channels = filter[0], height = filter[1], width = filter[2];
  if (channels * width > mostColumns)
    return;
  Form form = [&](Draft &b) {
    Ints sources;
    Tensor ones = Tensor::zeros(DType::Float32, {channels, 1, width, channels * width});
    for (int64_t column = 0; column < channels * width; ++column) {
      ones.mutableValues<float>()[column * (channels * width + 1)] = 1;
      for (int64_t y = 0; y < height; ++y)
        sources.push_back((column / width * height + y) * width + column % width);
    }
    Value weights = pickRows(b, layer->filter, {channels * width, height, 1, filter[3]}, sources);
    Value columns = buildConvolution(
        b, {layer->input, weights, {}, {layer->sweeps[0], {}}, Activation::None}, false);
    Value bias = layer->bias;
    if (isWidenedHalf(bias))
      bias = b.constant(constantOf(undequantized(bias))->convertedTo(DType::Float32));
    return Values{buildConvolution(
        b, {columns, b.constant(ones), bias, {Sweep(), layer->sweeps[1]}, layer->activation},
        false)};
  };
  tuner.choose({op, layer->padding}, form, 0.8);
}

// depthwise(x, w) [depth_multiplier = m]  ->  depthwise(x with each channel m times, w)
// XNNPACK's depthwise kernels take no multiplier.
void repeatChannels(Operation *op, Tuner &tuner) {
  constexpr int64_t mostCopies = 16;
  std::optional<Convolution> layer =
      isa<DepthwiseConv2DOp>(op) ? matchConvolution(op) : std::nullopt;
  if (!layer)
    return;
  Dims sizes = shapeOf(layer->input).dims();
  int64_t channels = sizes[3].size();
  sizes[3] = shapeOf(layer->filter)[3];
  int64_t copies = sizes[3].size() / channels;
  std::optional<Ints> wide = optimizer::reshapeSizes(sizes);
  if (copies == 1 || copies > mostCopies || !wide)
    return;
  Form form = [&](Draft &b) {
    Convolution plain = *layer;
    Value blocks = b.reshape(b.join(Values(copies, plain.input), 3), {-1, copies, channels});
    plain.input = b.reshape(b.transpose(blocks, {0, 2, 1}), *wide);
    return Values{buildConvolution(b, plain, true, elementTypeOf(op->getResult(0)))};
  };
  tuner.choose({op, layer->padding}, form, 0.7);
}

} // namespace graphkiln::runtime
