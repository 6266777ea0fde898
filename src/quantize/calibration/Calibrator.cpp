#include "eval/kernels/Broadcast.h"
#include "lite/Functions.h"
#include "quantize/Network.h"
#include "quantize/calibration/ChannelGroups.h"
#include "quantize/calibration/Statistics.h"
#include "quantize/graph/Kernels.h"
#include "quantize/weights/Smoothing.h"
#include "support/Job.h"

#include <mutex>

namespace graphkiln::quantize {
namespace {

/// The mean of a whole data set needs few patches from each example.
constexpr int64_t calibrationPatches = 16;

double lowestPeakOf(const Tensor &logits) {
  double lowest = infinity;
  for (ArrayRef<float> rest = logits.values<float>(); !rest.empty();
       rest = rest.drop_front(logits.dim(-1)))
    lowest = std::min(lowest, rangeOf(rest.take_front(logits.dim(-1))).high);
  return lowest;
}

/// Runs the examples and adds to `means`. Sums of floats depend on their order, so each example has
/// its own until its wave is over.
void runForMeans(ModuleOp module, ArrayRef<Example> examples, int64_t patchesPerExample,
                 StringRef activity, PatchMeans &means,
                 function_ref<void(const Example &, Value, const Tensor &)> alsoObserve) {
  Network network(module);
  forEachWave(examples, activity, [&](const Wave &wave) {
    std::vector<PatchMeans> ofExample(wave.examples.size());
    network.run(wave, [&](size_t position, Value value, const Tensor &tensor) {
      if (!isFloat32(value))
        return;
      for (mlir::OpOperand &use : value.getUses()) {
        std::optional<Layer> layer = Layer::of(use.getOwner());
        if (layer && use.getOperandNumber() == layer->inputIndex())
          ofExample[position][use.getOwner()].merge(layer->meanPatch(
              tensor, value.getType(), patchesPerExample, wave.examples[position].index));
      }
      if (alsoObserve)
        alsoObserve(wave.examples[position], value, tensor);
    });
    for (const PatchMeans &partial : ofExample)
      for (const auto &[op, mean] : partial)
        means[op].merge(mean);
  });
}

} // namespace

ChannelExtremes::ChannelExtremes(size_t channels)
    : lows(channels, static_cast<float>(infinity)), highs(channels, static_cast<float>(-infinity)) {
}

void ChannelExtremes::add(ArrayRef<float> values) {
  size_t channels = lows.size();
  float *__restrict least = lows.data();
  float *__restrict greatest = highs.data();
  eval::withWideVectors([&] {
    for (; channels > 0 && values.size() >= channels; values = values.drop_front(channels)) {
      for (size_t i = 0; i < channels; ++i) {
        least[i] = std::min(least[i], values[i]);
        greatest[i] = std::max(greatest[i], values[i]);
      }
    }
  });
}

TensorStatistics TensorStatistics::spanning(const Histogram &histogram, size_t channels) {
  TensorStatistics result{histogram, histogram.extremes().low};
  result.channels.lows.assign(channels, static_cast<float>(histogram.extremes().low));
  result.channels.highs.assign(channels, static_cast<float>(histogram.extremes().high));
  return result;
}

void TensorStatistics::merge(const TensorStatistics &other) {
  isLacking |= other.isLacking;
  if (other.histogram.extremes().isEmpty())
    return;
  histogram.merge(other.histogram);
  lowestPeak = std::min(lowestPeak, other.lowestPeak);
  channels.add(other.channels.lows);
  channels.add(other.channels.highs);
}

Statistics::Statistics(ModuleOp module) : module(module) {
  SmallVector<Value> values;
  for (FuncOp function : module.getOps<FuncOp>()) {
    llvm::append_range(values, function.getArguments());
    for (Operation &op : function.front())
      if (!isa<lite::ConstOp>(op))
        llvm::append_range(values, op.getResults());
  }
  llvm::erase_if(values, [](Value value) { return !isFloat32(value); });
  tensors.reserve(values.size());
  for (Value value : values)
    tensors.try_emplace(value);
  for (auto [value, channels] : findSmoothableTensors(module))
    if (tensors.contains(value))
      tensors[value].channels = ChannelExtremes(channels);
  for (const ChannelGroup &group : findChannelGroups(module))
    for (Value value : group.rounded)
      tensors[value].channels = ChannelExtremes(group.channels);
  for (FuncOp entry : lite::entryFunctions(module))
    for (Operation *op : opsThatScaleOutputs(entry))
      if (std::optional<Layer> layer = Layer::of(op); layer && isFloat32(op->getResult(0)))
        tensors[op->getResult(0)].channels = ChannelExtremes(layer->channels());
}

void calibrate(Statistics &statistics, ArrayRef<Example> examples) {
  Phase phase("calibrate");
  std::vector<std::mutex> locks(statistics.tensors.size());
  auto observe = [&](const Example &example, Value value, const Tensor &tensor) {
    auto *entry = statistics.tensors.find(value);
    if (entry == statistics.tensors.end())
      return;
    std::scoped_lock lock(locks[entry - statistics.tensors.begin()]);
    entry->second.histogram.add(tensor.values<float>(), example.index);
    entry->second.channels.add(tensor.values<float>());
    if (llvm::any_of(value.getUsers(), llvm::IsaPred<lite::SoftmaxOp>))
      entry->second.lowestPeak = std::min(entry->second.lowestPeak, lowestPeakOf(tensor));
  };
  runForMeans(statistics.module, examples, calibrationPatches, "calibrating", statistics.patchMeans,
              observe);
  statistics.exampleCount += std::ssize(examples);
}

PatchMeans meanPatches(ModuleOp module, ArrayRef<Example> examples, int64_t patchesPerExample) {
  PatchMeans means;
  runForMeans(module, examples, patchesPerExample, "averaging activations", means, {});
  return means;
}

} // namespace graphkiln::quantize
