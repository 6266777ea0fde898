#include "quantize/Layer.h"

#include "eval/kernels/View.h"
#include "quantize/Grid.h"

#include <numbers>

namespace graphkiln::quantize {
namespace {

/// How one spatial axis of the output reads the input.
struct WindowAxis {
  int64_t inputSize = 1, outputSize = 1, taps = 1, stride = 1, dilation = 1, padding = 0;
  bool isTransposed = false;

  /// The input position that a tap reads, or -1.
  int64_t source(int64_t output, int64_t tap) const {
    int64_t position = output * stride + tap * dilation - padding;
    if (isTransposed) {
      int64_t spread = output + padding - tap;
      position = spread % stride == 0 ? spread / stride : -1;
    }
    return position >= 0 && position < inputSize ? position : -1;
  }
};

WindowAxis windowAxis(Operation *op, StringRef suffix, int64_t inputSize, int64_t taps) {
  WindowAxis axis{.inputSize = inputSize, .taps = taps};
  axis.stride = lite::intOption(op, text("stride_", suffix));
  axis.isTransposed = isa<lite::TransposeConvOp>(op);
  if (!axis.isTransposed)
    axis.dilation = lite::intOption(op, text("dilation_", suffix));
  int64_t reach = (taps - 1) * axis.dilation + 1;
  bool isSame = static_cast<lite::Padding>(lite::intOption(op, "padding")) == lite::Padding::Same;
  if (axis.isTransposed) {
    int64_t full = (inputSize - 1) * axis.stride + reach;
    axis.outputSize = isSame ? inputSize * axis.stride : full;
    axis.padding = std::max<int64_t>(full - axis.outputSize, 0) / 2;
  } else {
    axis.outputSize =
        ceilDiv(isSame ? inputSize : std::max<int64_t>(inputSize - reach + 1, 0), axis.stride);
    axis.padding =
        std::max<int64_t>((axis.outputSize - 1) * axis.stride + reach - inputSize, 0) / 2;
  }
  return axis;
}

/// Steps of the golden ratio cover any range evenly, and never fall in with an image's width.
int64_t scatteredPosition(int64_t step, int64_t count) {
  double fraction = std::fmod(static_cast<double>(step) * std::numbers::phi, 1.0);
  return static_cast<int64_t>(fraction * static_cast<double>(count));
}

/// Copies `count` elements as real numbers.
void readReals(const Tensor &input, const Grid &grid, int64_t begin, int64_t count, float *target) {
  auto scale = static_cast<float>(grid.scale());
  auto zero = static_cast<float>(grid.zeroPoint());
  visitReal(input.dtype(), [&]<typename T>(T) {
    const T *source = input.values<T>().data() + begin;
    for (int64_t i = 0; i < count; ++i)
      target[i] = (static_cast<float>(source[i]) - zero) * scale;
  });
}

} // namespace

std::optional<Layer> Layer::of(Operation *op) {
  const lite::OpInfo *info = lite::infoOf(op);
  if (!info || info->quantRule != lite::QuantRule::Weighted)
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
  return realValues(*lite::constantOf(bias()), bias().getType()).values<float>();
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
  WindowAxis down;
  WindowAxis across;
  int64_t depth = rowLength();
  if (!isa<lite::FullyConnectedOp>(op)) {
    down = windowAxis(op, "h", input.dim(1), filterShape[1]);
    across = windowAxis(op, "w", input.dim(2), filterShape[2]);
    depth = input.dim(3);
  }
  int64_t imageSize = down.inputSize * across.inputSize * depth;
  int64_t positions = down.outputSize * across.outputSize;
  int64_t total = imageSize == 0 ? 0 : input.size() / imageSize * positions;
  int64_t length = patchLength();
  int64_t groupDepth = depth / groups();
  int64_t groupStride = rowLength();
  Grid grid = Grid::of(inputType).value_or(Grid::uniform(DType::Float32, 1));

  Tensor result = Tensor::zeros(DType::Float32, {std::min(most, total), length});
  std::vector<float> pixel(depth);
  for (int64_t row = 0; row < result.dim(0); ++row) {
    int64_t chosen = total <= most ? row : scatteredPosition(seed * most + row, total);
    int64_t position = chosen % positions;
    float *patch = result.mutableValues<float>().data() + row * length;
    for (int64_t tap = 0; tap < down.taps * across.taps; ++tap) {
      int64_t y = down.source(position / across.outputSize, tap / across.taps);
      int64_t x = across.source(position % across.outputSize, tap % across.taps);
      if (y < 0 || x < 0)
        continue;
      int64_t begin = chosen / positions * imageSize + (y * across.inputSize + x) * depth;
      readReals(input, grid, begin, depth, pixel.data());
      float *target = patch + tap * groupDepth;
      if (groupDepth == 1) {
        for (int64_t i = 0; i < depth; ++i)
          target[i * groupStride] = pixel[i];
      } else {
        for (int64_t i = 0; i < depth; i += groupDepth, target += groupStride)
          std::copy_n(&pixel[i], groupDepth, target);
      }
    }
  }
  return result;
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
