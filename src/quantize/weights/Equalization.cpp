#include "builder/Builder.h"
#include "quantize/calibration/ChannelGroups.h"
#include "quantize/calibration/Ranges.h"
#include "quantize/weights/SharedWeights.h"

namespace graphkiln::quantize {
namespace {

constexpr double largestGain = 16;
/// Unless half the channels gain this much, the risk of clipping unseen data outweighs it.
constexpr double worthwhileGain = 1.5;

/// How many times larger each channel could be before it leaves the grid of any of the tensors.
std::vector<double> headroomOf(const ChannelGroup &group, const Statistics &statistics,
                               const Ranges &ranges) {
  std::vector<double> headroom(group.channels, infinity);
  for (Value value : group.rounded) {
    if (!ranges.isKnown(value))
      return {};
    Range reach = ranges.chosen(value, DType::Int8);
    const ChannelExtremes &extremes = statistics.tensors.find(value)->second.channels;
    for (auto [room, low, high] : llvm::zip(headroom, extremes.lows, extremes.highs)) {
      Range seen = Range{low, high}.clampedTo(ranges.needed(value));
      room = std::min({room, seen.high > 0 ? reach.high / seen.high : infinity,
                       seen.low < 0 ? reach.low / seen.low : infinity});
    }
  }
  return headroom;
}

/// For each channel, the size of the weights that read it beside the largest weight of their rows.
/// Infinite if each row reads just one channel, as its scale then takes up any gain.
std::vector<double> weightSharesOf(const ChannelGroup &group) {
  std::vector<double> squares(group.channels);
  std::vector<double> peakSquares(group.channels);
  for (const Layer &layer : group.consumers) {
    int64_t groupDepth = layer.inputDepth() / layer.groups();
    if (groupDepth == 1)
      continue;
    int64_t rowsPerGroup = layer.channels() / layer.groups();
    ArrayRef<float> weights = lite::constantOf(layer.filter())->values<float>();
    for (int64_t row = 0; row < layer.channels(); ++row) {
      ArrayRef<float> rest = weights.slice(row * layer.rowLength(), layer.rowLength());
      double peak = rangeOf(rest).magnitude();
      for (; !rest.empty(); rest = rest.drop_front(groupDepth)) {
        int64_t channel = row / rowsPerGroup * groupDepth % group.channels;
        for (double weight : rest.take_front(groupDepth)) {
          squares[channel] += weight * weight;
          peakSquares[channel] += peak * peak;
          channel = channel + 1 == group.channels ? 0 : channel + 1;
        }
      }
    }
  }
  for (auto [share, peak] : llvm::zip(squares, peakSquares))
    share = peak == 0 ? infinity : std::sqrt(share / peak);
  return squares;
}

/// A gain shrinks the rounding error of a channel, and magnifies that of the weights which read it.
/// Their sum is least where the two are equal. At most the root of the headroom is taken, as other
/// data may be louder than the samples were; a channel that never woke tells nothing.
float gainFor(double headroom, double weightShare) {
  if (headroom == infinity)
    return 1;
  double gain = std::sqrt(headroom * std::min(2 * weightShare, 1.0));
  return static_cast<float>(std::clamp(gain, 1.0, largestGain));
}

/// What one layer's results are to be multiplied by, and what its input has been. Empty is 1.
struct LayerGains {
  std::vector<float> result, input;
};

/// The gain of each element of a patch.
std::vector<float> patchGains(const Layer &layer, ArrayRef<float> inputGains) {
  std::vector<float> gains(layer.patchLength(), 1);
  int64_t length = layer.rowLength();
  int64_t groupDepth = layer.inputDepth() / layer.groups();
  for (int64_t i = 0; i < std::ssize(gains) && !inputGains.empty(); ++i)
    gains[i] = inputGains[(i / length * groupDepth + i % groupDepth) % inputGains.size()];
  return gains;
}

Tensor scaledFilter(const Layer &layer, ArrayRef<float> resultGains, ArrayRef<float> ofPatch) {
  const Tensor &filter = *lite::constantOf(layer.filter());
  Tensor rows = toChannelRows(filter, layer.channelAxis());
  Tensor scaled = Tensor::allocate(DType::Float32, rows.shape());
  int64_t length = layer.rowLength();
  int64_t rowsPerGroup = layer.channels() / layer.groups();
  for (int64_t row = 0; row < layer.channels(); ++row) {
    const float *source = rows.values<float>().data() + row * length;
    const float *undone = ofPatch.data() + row / rowsPerGroup * length;
    float *target = scaled.mutableValues<float>().data() + row * length;
    float gain = resultGains.empty() ? 1 : resultGains[row];
    for (int64_t i = 0; i < length; ++i)
      target[i] = source[i] * gain / undone[i];
  }
  return fromChannelRows(scaled, filter.shape(), layer.channelAxis());
}

void scaleLayer(const Layer &layer, const LayerGains &gains, Statistics &statistics,
                Ranges &ranges) {
  Operation *op = layer.operation();
  mlir::OpBuilder inserter(op);
  Builder b(inserter, op->getLoc());
  auto replace = [&](unsigned operand, const Tensor &tensor) {
    op->setOperand(operand, b.constant(tensor));
    ranges.addConstant(op->getOperand(operand));
  };
  std::vector<float> ofPatch = patchGains(layer, gains.input);
  replace(Layer::filterIndex, scaledFilter(layer, gains.result, ofPatch));
  for (auto [sum, gain] : llvm::zip(statistics.patchMeans[op].sums, ofPatch))
    sum *= gain;
  if (!layer.bias() || gains.result.empty())
    return;
  std::vector<float> bias = layer.biasValues();
  for (auto [value, gain] : llvm::zip(bias, gains.result))
    value *= gain;
  replace(layer.biasIndex(), Tensor::from<float>(layer.channels(), bias));
}

} // namespace

void equalizeChannels(Statistics &statistics, Ranges &ranges) {
  llvm::MapVector<Operation *, LayerGains> layers;
  WeightReaders readers(statistics.module);
  auto isShared = [&](const Layer &layer) { return readers.areShared(layer); };
  for (const ChannelGroup &group : findChannelGroups(statistics.module)) {
    if (llvm::any_of(group.producers, isShared) || llvm::any_of(group.consumers, isShared))
      continue;
    std::vector<float> gains;
    for (auto [headroom, share] :
         llvm::zip(headroomOf(group, statistics, ranges), weightSharesOf(group)))
      gains.push_back(gainFor(headroom, share));
    if (2 * llvm::count_if(gains, [](float gain) { return gain >= worthwhileGain; }) <
        group.channels)
      continue;
    for (const Layer &layer : group.producers)
      layers[layer.operation()].result = gains;
    for (const Layer &layer : group.consumers)
      layers[layer.operation()].input = gains;
  }
  for (const auto &[op, gains] : layers)
    scaleLayer(*Layer::of(op), gains, statistics, ranges);
}

} // namespace graphkiln::quantize
