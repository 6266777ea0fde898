#include "quantize/Layer.h"

#include "eval/kernels/Convolver.h"
#include "eval/kernels/View.h"
#include "quantize/Grid.h"

namespace graphkiln::quantize {
namespace {

/// How one spatial axis of the output reads the input.
struct WindowAxis : eval::WindowAxis {
  int64_t inputSize = 1, outputSize = 1;
  bool isTransposed = false;

  /// The input position that a tap reads, or -1.
  int64_t source(int64_t output, int64_t tap) const {
    int64_t position = at(output, tap);
    if (isTransposed) {
      int64_t spread = output + before - tap;
      position = spread % stride == 0 ? spread / stride : -1;
    }
    return position >= 0 && position < inputSize ? position : -1;
  }
};

WindowAxis windowAxis(Operation *op, StringRef suffix, int64_t inputSize, int64_t taps) {
  bool isSame = static_cast<lite::Padding>(lite::intOption(op, "padding")) == lite::Padding::Same;
  if (isa<lite::TransposeConvOp>(op)) {
    int64_t stride = lite::intOption(op, text("stride_", suffix));
    int64_t outputSize = isSame ? inputSize * stride : (inputSize - 1) * stride + taps;
    return {{op, suffix, outputSize, taps}, inputSize, outputSize, true};
  }
  eval::WindowAxis axis(op, suffix, inputSize, taps);
  int64_t starts =
      isSame ? inputSize : std::max<int64_t>(inputSize - (taps - 1) * axis.dilation, 0);
  return {axis, inputSize, ceilDiv(starts, axis.stride)};
}

/// Some positions of a layer's window over one input.
class Windows {
public:
  Windows(const Layer &layer, const Tensor &input, int64_t most, int64_t seed)
      : depth(layer.inputDepth()), firstStep(seed * most) {
    Operation *op = layer.operation();
    if (!isa<lite::FullyConnectedOp>(op)) {
      const Tensor &filter = *lite::constantOf(layer.filter());
      down = windowAxis(op, "h", input.dim(1), filter.dim(1));
      across = windowAxis(op, "w", input.dim(2), filter.dim(2));
    }
    imageSize = down.inputSize * across.inputSize * depth;
    total = imageSize == 0 ? 0 : input.size() / imageSize * down.outputSize * across.outputSize;
    count = std::min(most, total);
  }

  /// Calls `body(tap, begin)` for each pixel of the input under window `index`.
  void forEachTap(int64_t index, function_ref<void(int64_t, int64_t)> body) const {
    int64_t positions = down.outputSize * across.outputSize;
    int64_t chosen = count == total ? index : scatteredPosition(firstStep + index, total);
    int64_t row = chosen % positions / across.outputSize;
    int64_t column = chosen % across.outputSize;
    int64_t image = chosen / positions * imageSize;
    for (int64_t i = 0; i < down.taps; ++i) {
      int64_t y = down.source(row, i);
      for (int64_t j = 0; j < across.taps && y >= 0; ++j)
        if (int64_t x = across.source(column, j); x >= 0)
          body(i * across.taps + j, image + (y * across.inputSize + x) * depth);
    }
  }

  int64_t count;

private:
  WindowAxis down, across;
  int64_t depth, firstStep, imageSize, total;
};

/// Adds the real pixels under windows `first` to `last` to `sums`, a tap after another.
void addWindows(const Windows &windows, int64_t first, int64_t last, const Tensor &input,
                Type inputType, int64_t depth, float *sums) {
  Grid grid = Grid::of(inputType).value_or(Grid::uniform(DType::Float32, 1));
  auto scale = static_cast<float>(grid.scale());
  auto zero = static_cast<float>(grid.zeroPoint());
  visitReal(input.dtype(), [&]<typename T>(T) {
    const T *pixels = input.values<T>().data();
    for (int64_t index = first; index <= last; ++index)
      windows.forEachTap(index, [=](int64_t tap, int64_t begin) {
        float *__restrict target = sums + tap * depth;
        for (int64_t i = 0; i < depth; ++i)
          target[i] += (static_cast<float>(pixels[begin + i]) - zero) * scale;
      });
  });
}

/// Reorders pixels that follow tap by tap into a patch, which goes group by group.
template <typename T> void regroup(ArrayRef<float> taps, int64_t groups, int64_t depth, T *patch) {
  int64_t groupDepth = depth / groups;
  for (int64_t group = 0; group < groups; ++group)
    for (int64_t begin = group * groupDepth; begin < std::ssize(taps); begin += depth)
      for (int64_t i = 0; i < groupDepth; ++i)
        *patch++ = taps[begin + i];
}

} // namespace

void PatchMean::merge(const PatchMean &other) {
  sums.resize(std::max(sums.size(), other.sums.size()));
  for (size_t i = 0; i < other.sums.size(); ++i)
    sums[i] += other.sums[i];
  count = checkedAdd(count, other.count);
}

std::optional<Layer> Layer::of(Operation *op) {
  if (!lite::isLayer(op))
    return std::nullopt;
  const Tensor *weights = lite::constantOf(op->getOperand(filterIndex));
  if (!weights || weights->size() == 0)
    return std::nullopt;
  Layer layer(op, weights->shape());
  if (layer.bias() && !lite::constantOf(layer.bias()))
    return std::nullopt;
  if (isa<lite::Conv2DOp, lite::DepthwiseConv2DOp>(op)) {
    lite::Shape shape = lite::shapeOf(layer.input());
    if (!shape.hasRank() || !shape[-1].isStatic())
      return std::nullopt;
  }
  return layer;
}

Value Layer::bias() const {
  bool isPresent =
      biasIndex() < op->getNumOperands() && !lite::isAbsent(op->getOperand(biasIndex()));
  return isPresent ? op->getOperand(biasIndex()) : Value();
}

std::vector<float> Layer::biasValues() const {
  if (!bias())
    return std::vector<float>(channels());
  return realValues(*lite::constantOf(bias()), bias().getType())
      .convertedTo(DType::Float32)
      .values<float>();
}

int64_t Layer::groups() const {
  if (!isa<lite::Conv2DOp, lite::DepthwiseConv2DOp>(op))
    return 1;
  int64_t depth = lite::shapeOf(input())[-1].size();
  return isa<lite::Conv2DOp>(op) ? depth / filterShape.back() : depth;
}

int64_t Layer::inputDepth() const {
  return isa<lite::DepthwiseConv2DOp>(op) ? groups() : groups() * filterShape.back();
}

Tensor Layer::patches(const Tensor &input, Type inputType, int64_t most, int64_t seed) const {
  Windows windows(*this, input, most, seed);
  int64_t length = patchLength(), depth = inputDepth(), groupCount = groups();
  Tensor result = Tensor::allocate(DType::Float32, {windows.count, length});
  for (int64_t row = 0; row < windows.count; ++row) {
    std::vector<float> taps(length);
    addWindows(windows, row, row, input, inputType, depth, taps.data());
    regroup(taps, groupCount, depth, &result.mutableValues<float>()[row * length]);
  }
  return result;
}

PatchMean Layer::meanPatch(const Tensor &input, Type inputType, int64_t most, int64_t seed) const {
  Windows windows(*this, input, most, seed);
  std::vector<float> taps(patchLength());
  addWindows(windows, 0, windows.count - 1, input, inputType, inputDepth(), taps.data());
  PatchMean mean{windows.count, std::vector<double>(taps.size())};
  regroup(taps, groups(), inputDepth(), mean.sums.data());
  return mean;
}

std::vector<double> Layer::meanProducts(Value weights, const PatchMean &mean) const {
  Tensor rows = toChannelRows(
      realValues(*lite::constantOf(weights), weights.getType()).convertedTo(DType::Float32),
      channelAxis());
  int64_t length = rowLength();
  int64_t channelsPerGroup = channels() / groups();
  std::vector<double> products;
  for (int64_t channel = 0; channel < channels(); ++channel) {
    ArrayRef<float> row = rows.values<float>().slice(channel * length, length);
    const double *sums = &mean.sums[channel / channelsPerGroup * length];
    products.push_back(std::inner_product(row.begin(), row.end(), sums, 0.0) /
                       static_cast<double>(mean.count));
  }
  return products;
}

Tensor toChannelRows(const Tensor &weights, int64_t axis) {
  int64_t channels = weights.dim(axis);
  int64_t length = weights.size() / channels;
  return axis == 0 ? weights.reshaped({channels, length})
                   : eval::transposed(weights.reshaped({length, channels}), {1, 0});
}

Tensor fromChannelRows(const Tensor &rows, ArrayRef<int64_t> shape, int64_t axis) {
  return (axis == 0 ? rows : eval::transposed(rows, {1, 0})).reshaped(shape);
}

} // namespace graphkiln::quantize
