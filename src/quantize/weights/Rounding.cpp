#include "quantize/weights/Rounding.h"

#include "lite/QuantizedTypes.h"
#include "quantize/Layer.h"
#include "support/Parallel.h"

namespace graphkiln::quantize {
namespace {

constexpr double smallestScale = 1e-20;
constexpr int64_t rowsPerTask = 64;

/// Block scales are stored as float16, which XNNPACK turns into bfloat16. This one survives both.
float storableBlockScale(float scale) {
  constexpr float leastFloat16 = 0x1p-24F;
  constexpr float mostFloat16 = 0x1.fep15F;
  auto shortened = static_cast<float>(BFloat16(std::clamp(scale, leastFloat16, mostFloat16)));
  return static_cast<float>(static_cast<Float16>(shortened));
}

float roundingError(ArrayRef<float> weights, const float *importance, float scale,
                    WeightFormat format) {
  float inverse = 1 / scale;
  float lowest = format.lowest();
  float highest = format.highest();
  auto errorAt = [&](size_t i) {
    float error = weights[i] - scale * nearestStep(weights[i] * inverse, lowest, highest);
    return importance[i] * error * error;
  };
  // Separate sums let the loop be vectorised without reordering any of them.
  std::array<float, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= weights.size(); i += sums.size())
    for (size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += errorAt(i + lane);
  for (; i < weights.size(); ++i)
    sums[0] += errorAt(i);
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

/// With 8 bits the scale reaches the extremes. With 4 it pays to clip them.
float chooseScale(ArrayRef<float> weights, const float *importance, WeightFormat format,
                  double leastScale) {
  Range range = rangeOf(weights);
  double full = std::max(range.high / format.highest(), range.low / format.lowest());
  auto candidate = [&](double fraction) {
    auto scale = static_cast<float>(std::max({full * fraction, leastScale, smallestScale}));
    return format.blockSize != 0 ? storableBlockScale(scale) : scale;
  };
  float best = candidate(1);
  if (format.storage != DType::Int4 || format.axis < 0)
    return best;
  int candidates = format.blockSize != 0 ? 8 : 20;
  float leastError = roundingError(weights, importance, best, format);
  for (int i = 1; i < candidates; ++i) {
    float scale = candidate(1 - 0.03 * i);
    if (float error = roundingError(weights, importance, scale, format); error < leastError) {
      leastError = error;
      best = scale;
    }
  }
  return best;
}

/// The variance of each input of a layer, which says what an error in its weights costs.
std::vector<float> importanceOf(const Tensor &patches, int64_t rowLength) {
  if (!patches)
    return std::vector<float>(rowLength, 1);
  auto length = static_cast<size_t>(patches.dim(1));
  auto count = static_cast<double>(patches.dim(0));
  std::vector<double> sums(length);
  std::vector<double> squares(length);
  for (ArrayRef<float> rest = patches.values<float>(); !rest.empty();
       rest = rest.drop_front(length))
    for (size_t i = 0; i < length; ++i) {
      sums[i] += rest[i];
      squares[i] += double{rest[i]} * rest[i];
    }
  std::vector<float> variances(length);
  for (size_t i = 0; i < length; ++i)
    variances[i] = static_cast<float>((squares[i] - sums[i] * sums[i] / count) / count);
  // An input that was quiet in the samples may not always be.
  float floor = 0.05F * std::accumulate(variances.begin(), variances.end(), 0.0F) /
                static_cast<float>(length);
  for (float &variance : variances)
    variance += floor;
  return variances;
}

void forEachRow(int64_t rows, function_ref<void(int64_t)> body) {
  parallelFor(ceilDiv(rows, rowsPerTask), [&](int64_t task, unsigned) {
    for (int64_t row = task * rowsPerTask; row < std::min(rows, (task + 1) * rowsPerTask); ++row)
      body(row);
  });
}

} // namespace

Tensor chooseScales(const Tensor &rows, WeightFormat format, ArrayRef<float> importance,
                    ArrayRef<double> leastScales) {
  int64_t length = rows.dim(1);
  int64_t blockSize = format.blockSize != 0 ? format.blockSize : length;
  int64_t blocks = length / blockSize;
  Tensor scales = Tensor::allocate(DType::Float32, {rows.dim(0), blocks});
  MutableArrayRef<float> chosen = scales.mutableValues<float>();
  if (format.axis < 0) {
    double least = leastScales.empty() ? 0 : *llvm::max_element(leastScales);
    llvm::fill(chosen, chooseScale(rows.values<float>(), nullptr, format, least));
    return scales;
  }
  int64_t rowsPerGroup = rows.dim(0) / (std::ssize(importance) / length);
  forEachRow(rows.dim(0), [&](int64_t row) {
    double least = leastScales.empty() ? 0 : leastScales[row];
    for (int64_t block = 0; block < blocks; ++block)
      chosen[row * blocks + block] =
          chooseScale(rows.values<float>().slice(row * length + block * blockSize, blockSize),
                      &importance[row / rowsPerGroup * length + block * blockSize], format, least);
  });
  return scales;
}

void roundToNearest(const Tensor &rows, const Tensor &scales, WeightFormat format,
                    const Tensor &stored) {
  int64_t blocks = scales.dim(1);
  int64_t blockSize = rows.dim(1) / blocks;
  float lowest = format.lowest();
  float highest = format.highest();
  forEachRow(rows.dim(0), [&](int64_t row) {
    for (int64_t block = row * blocks; block < (row + 1) * blocks; ++block) {
      float scale = scales.values<float>()[block];
      const float *source = rows.values<float>().data() + block * blockSize;
      int8_t *target = stored.mutableValues<int8_t>().data() + block * blockSize;
      for (int64_t i = 0, count = blockSize; i < count; ++i)
        target[i] = static_cast<int8_t>(nearestStep(source[i] / scale, lowest, highest));
    }
  });
}

QuantizedWeights quantizeWeights(MLIRContext *context, const Tensor &weights, WeightFormat format,
                                 const LayerInputs &inputs) {
  int64_t axis = std::max<int64_t>(format.axis, 0);
  Tensor rows = toChannelRows(weights, axis);
  Tensor scales =
      chooseScales(rows, format, importanceOf(inputs.patches, rows.dim(1)), inputs.leastScales);
  Tensor stored = Tensor::allocate(format.storage, rows.shape());
  roundToNearest(rows, scales, format, stored);
  if (inputs.patches)
    roundWithCompensation(rows, scales, format, inputs.patches, stored);
  stored = fromChannelRows(stored, weights.shape(), axis);
  lite::Storage storage(format.storage, static_cast<int64_t>(format.lowest()),
                        static_cast<int64_t>(format.highest()));
  if (format.blockSize != 0)
    return {stored, lite::blockwiseType(context, storage, scales, {0}, format.blockSize)};
  std::vector<double> channelScales = scales.toDoubles();
  channelScales.resize(format.axis < 0 ? 1 : channelScales.size());
  return {stored, Grid::symmetric(format.storage, channelScales, axis).type(context)};
}

QuantizedWeights quantizeBias(MLIRContext *context, ArrayRef<float> bias, const Grid &input,
                              const Grid &weights) {
  std::vector<double> scales;
  for (double scale : weights.scales)
    scales.push_back(static_cast<float>(scale * input.scale()));
  std::vector<double> steps;
  for (auto [channel, value] : llvm::enumerate(bias))
    steps.push_back(std::round(value / scales[weights.isPerTensor() ? 0 : channel]));
  DType storage = input.storage == DType::Int16 ? DType::Int64 : DType::Int32;
  return {Tensor::fromDoubles(storage, std::ssize(bias), steps),
          Grid::symmetric(storage, scales, 0).type(context)};
}

} // namespace graphkiln::quantize
