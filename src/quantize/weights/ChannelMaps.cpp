#include "quantize/weights/ChannelMaps.h"

#include "quantize/Grid.h"
#include "support/Parallel.h"

namespace graphkiln::quantize {
namespace {

/// Enough rows of weights to estimate what rounding costs in all.
constexpr int64_t sampledRows = 48;
/// A channel that the samples left quiet may not always be. It counts as this part of the median.
constexpr float quietestShare = 0.25F;
/// A feature that the samples hardly woke may fire as this one of the others does.
constexpr int64_t awakePercentile = 90;

float percentileOf(std::vector<float> values, int64_t percent) {
  auto chosen = values.begin() + std::ssize(values) * percent / 100;
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

ArrayRef<float> weightsOf(const Layer &layer) {
  return lite::constantOf(layer.filter())->values<float>();
}

/// The root mean square of the weights that read each channel.
std::vector<float> columnSizes(ArrayRef<Layer> layers) {
  size_t depth = layers.front().inputDepth();
  std::vector<float> sizes(depth);
  float rows = 0;
  for (const Layer &layer : layers)
    for (ArrayRef<float> rest = weightsOf(layer); !rest.empty(); rest = rest.drop_front(depth)) {
      for (size_t i = 0; i < depth; ++i)
        sizes[i] += rest[i] * rest[i];
      ++rows;
    }
  for (float &size : sizes)
    size = std::sqrt(size / rows);
  return sizes;
}

/// The power of the error in the layers' results, up to a factor.
double roundingNoise(ArrayRef<Layer> layers, const ChannelProfile &profile, const ChannelMap &map,
                     const Options &options) {
  size_t depth = map.units.size();
  Range mapped;
  std::vector<double> variances;
  for (auto [low, high, centre, unit] :
       llvm::zip(profile.lows, profile.highs, map.centres, map.units)) {
    mapped = mapped.joined({(low - centre) / unit, (high - centre) / unit});
    constexpr double deviationsInRange = 8;
    variances.push_back(std::pow((high - low) / unit / deviationsInRange, 2));
  }
  bool isInt4 = options.precision == Precision::Int4;
  double inputStep = mapped.span() / 255, steps = isInt4 ? 7.5 : 127, noise = 0;
  for (const Layer &layer : layers) {
    int64_t length = layer.rowLength(), rows = std::min(sampledRows, layer.channels());
    int64_t block = isInt4 && options.blockSize != 0 && length % options.blockSize == 0
                        ? options.blockSize
                        : length;
    for (int64_t row = 0; row < rows; ++row) {
      const float *weights = &weightsOf(layer)[row * layer.channels() / rows * length];
      for (int64_t begin = 0; begin < length; begin += block) {
        double peak = 0, squares = 0, variance = 0;
        for (size_t i = begin, channel = i % depth; std::cmp_less(i, begin + block); ++i) {
          double weight = weights[i] * map.units[channel];
          peak = std::max(peak, std::abs(weight));
          squares += weight * weight;
          variance += variances[channel];
          channel = channel + 1 == depth ? 0 : channel + 1;
        }
        noise += (squares * inputStep * inputStep + variance * std::pow(peak / steps, 2)) *
                 static_cast<double>(layer.channels()) / static_cast<double>(rows);
      }
    }
  }
  return noise;
}

bool isUsable(const ChannelMap &map) {
  // Far inside float32, so that products with weights are too.
  return llvm::all_of(map.units, [](float unit) { return unit > 0x1p-40F && unit < 0x1p40F; }) &&
         rangeOf(map.centres).isFinite();
}

} // namespace

void wakeQuietFeatures(ChannelProfile &profile) {
  // GELU and swish dip a little below zero.
  constexpr float deepestDip = 0.3F;
  if (rangeOf(profile.lows).low < -deepestDip)
    return;
  float awake = percentileOf(profile.highs, awakePercentile);
  for (float &high : profile.highs)
    high = std::max(high, awake);
}

ChannelMap smoothestMap(ArrayRef<Layer> layers, std::optional<ChannelProfile> profile,
                        const Options &options, SmoothingLimits limits) {
  std::vector<float> sizes = columnSizes(layers);
  size_t depth = sizes.size();
  // No weight reads a dead channel, so its unit only has to keep it small.
  float typical = percentileOf(sizes, 50);
  for (float &size : sizes)
    size = size > 0 ? size : typical / 64;
  if (!profile) {
    profile = {{}, {}, std::vector<float>(depth)};
    for (float size : sizes) {
      profile->highs.push_back(typical / size);
      profile->lows.push_back(-typical / size);
    }
  }
  std::vector<float> effects;
  for (auto [low, high, mean, size] :
       llvm::zip(profile->lows, profile->highs, profile->means, sizes))
    effects.push_back(std::max(high - mean, mean - low) * size);
  if (!rangeOf(effects).isFinite())
    return {};
  float usual = percentileOf(effects, 50);

  ChannelMap best;
  ChannelMap plain{std::vector<float>(depth), std::vector<float>(depth, 1)};
  double leastNoise = roundingNoise(layers, *profile, plain, options) / limits.leastGain;
  for (double strength : limits.strengths) {
    ChannelMap map{profile->means, {}};
    for (auto [effect, size] : llvm::zip(effects, sizes))
      map.units.push_back(
          static_cast<float>(std::pow(std::max(effect / usual, quietestShare), strength)) *
          typical / size);
    if (double noise = roundingNoise(layers, *profile, map, options);
        noise < leastNoise && isUsable(map)) {
      leastNoise = noise;
      best = std::move(map);
    }
  }
  return best;
}

ChannelMap fillingMap(const ChannelProfile &profile, double margin, double floor, bool mayShift) {
  std::vector<float> spans, lows, highs;
  for (auto [low, high] : llvm::zip(profile.lows, profile.highs))
    spans.push_back(high - low);
  float usualSpan = percentileOf(spans, 50);
  for (auto [low, high] : llvm::zip(profile.lows, profile.highs)) {
    double radius = margin * std::max(high - low, usualSpan) / 2;
    lows.push_back(
        static_cast<float>(mayShift ? std::max(std::midpoint(low, high) - radius, floor) : 0));
    highs.push_back(static_cast<float>(std::midpoint(low, high) + radius));
  }
  // A floor tells that an activation follows.
  float leastHigh =
      std::isfinite(floor) ? percentileOf(highs, awakePercentile) : *llvm::min_element(highs);
  ChannelMap map{lows, {}};
  double power = 0;
  for (auto [low, high] : llvm::zip(lows, highs)) {
    map.units.push_back(std::max(high, leastHigh) - low);
    power += std::pow(map.units.back(), 2) / static_cast<double>(lows.size());
  }
  Range whole = rangeOf(profile.lows).joined(rangeOf(profile.highs)).clampedTo({floor, infinity});
  constexpr double leastStepGain = 1.2;
  return whole.span() > leastStepGain * std::sqrt(power) && isUsable(map) ? map : ChannelMap();
}

MappedWeights mappedWeights(const Layer &layer, const ChannelMap &input, const ChannelMap &result) {
  const Tensor &filter = *lite::constantOf(layer.filter());
  int64_t length = layer.rowLength();
  std::vector<float> centres(length), units(length, 1), bias = layer.biasValues();
  for (int64_t i = 0; input && i < length; ++i) {
    centres[i] = input.centres[i % input.units.size()];
    units[i] = input.units[i % input.units.size()];
  }
  Tensor rows = toChannelRows(filter, layer.channelAxis());
  Tensor mapped = Tensor::allocate(DType::Float32, rows.shape());
  float *first = mapped.mutableValues<float>().data();
  bool shifts = input.shifts();
  parallelFor(layer.channels(), [&](int64_t row, unsigned) {
    const float *source = rows.values<float>().data() + row * length;
    float *target = first + row * length;
    float gain = result ? 1 / result.units[row] : 1;
    for (int64_t i = 0; i < length; ++i)
      target[i] = source[i] * units[i] * gain;
    double sum = double{bias[row]} - (result ? result.centres[row] : 0);
    for (int64_t i = 0; shifts && i < length; ++i)
      sum += double{source[i]} * centres[i];
    bias[row] = static_cast<float>(sum * gain);
  });
  return {fromChannelRows(mapped, filter.shape(), layer.channelAxis()),
          Tensor::from<float>(layer.channels(), bias)};
}

} // namespace graphkiln::quantize
