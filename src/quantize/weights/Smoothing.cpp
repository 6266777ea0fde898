#include "quantize/weights/Smoothing.h"

#include "builder/Builder.h"
#include "quantize/calibration/Ranges.h"
#include "quantize/graph/Hazards.h"
#include "quantize/graph/Kernels.h"
#include "quantize/graph/StoredWeights.h"
#include "quantize/graph/WideOps.h"
#include "quantize/weights/ChannelMaps.h"
#include "quantize/weights/SharedWeights.h"
#include "support/Job.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// A transformer's extremes come from a few tokens. Going further than half way to even them out
/// costs the other tokens more than the estimate can see.
constexpr std::array halfWay{0.5};
constexpr std::array anyStrength{0.5, 0.75, 1.0};
constexpr SmoothingLimits amongWideOps{halfWay, 1.2};
/// Here the map costs ops that would not be there otherwise.
constexpr SmoothingLimits atInputs{anyStrength, 8};
constexpr SmoothingLimits withoutSamples{halfWay, 1.1};

/// How many deviations of a normal channel a grid is to reach. After half way, few channels come
/// near its ends; where all of them fill it, one that is clipped is likely.
constexpr double smoothedReach = 4, filledReach = 5.75;
/// In fewer rows, as of a class token, many features after an activation never fire.
constexpr double rowsToWakeAll = 512;

/// The layers that read one tensor, and can take a factor for each of its channels.
using Readers = llvm::MapVector<Value, SmallVector<Layer, 1>>;

bool readsWholeChannels(const Layer &layer) {
  Shape shape = shapeOf(layer.input());
  return isa<FullyConnectedOp, Conv2DOp>(layer.operation()) && layer.groups() == 1 &&
         layer.inputDepth() > 1 && shape.hasRank() && shape.rank() > 0 &&
         shape[-1] == layer.inputDepth();
}

/// Padding is not shifted, so the bias could not stand in for a shift at the edges.
bool padsInput(const Layer &layer) {
  auto conv = dyn_cast<Conv2DOp>(layer.operation());
  return conv && conv.getPadding() == Padding::Same && layer.rowLength() != layer.inputDepth();
}

/// Whether `value` is a norm's result, whose gain the optimiser may have folded into its readers.
bool isNormalized(Value value) {
  while (value.getDefiningOp<ReshapeOp>())
    value = value.getDefiningOp()->getOperand(0);
  Operation *op = value.getDefiningOp();
  return llvm::isa_and_present<MulOp, DivOp>(op) && llvm::any_of(op->getOperands(), [](Value v) {
           return v.getDefiningOp() && isRowNormRoot(v.getDefiningOp());
         });
}

bool readsNormalized(Operation *op) {
  std::optional<Layer> layer = Layer::of(op);
  return layer && readsWholeChannels(*layer) && isNormalized(layer->input()) &&
         !weightOperands(op).empty();
}

/// Where layers meet wide ops or the model's inputs.
struct Borders {
  explicit Borders(ModuleOp module) : wide(findWideOps(module)) {
    WeightReaders readers(module);
    module.walk([&](Operation *op) {
      std::optional<Layer> layer = Layer::of(op);
      if (!layer || !isFloat32(layer->input()) || !isFloat32(layer->filter()))
        return;
      Value input = layer->input();
      if (readers.areShared(*layer)) {
        if (llvm::all_of(readers.of(*layer), readsNormalized))
          sharedInputs[input].push_back(*layer);
        return;
      }
      if (readsWholeChannels(*layer) &&
          (wide.contains(input.getDefiningOp()) || opsFromInputsTo(input)))
        inputs[input].push_back(*layer);
      if (activationOf(op) <= Activation::Relu && layer->channels() > 1 &&
          llvm::all_of(op->getUsers(),
                       [&](Operation *user) { return wide.contains(user) || isa<ShapeOp>(user); }))
        results.push_back(*layer);
    });
  }

  WideOps wide;
  Readers inputs;
  /// Of layers that share their weights, all of which follow a norm.
  Readers sharedInputs;
  std::vector<Layer> results;
};

/// What the samples showed of a tensor, and the map that it is to get.
struct MappedTensor {
  ChannelMap map;
  std::optional<ChannelProfile> profile;
  double rows = 0;
  /// After the shift, and after the whole map.
  Range shifted, mapped;

  /// The largest of n normal values lies about sqrt(2 ln n) deviations out.
  double marginFor(double deviations) const {
    return std::max(deviations / std::sqrt(2 * std::log(rows)), 1.0);
  }
};

class Smoother {
public:
  Smoother(Statistics &statistics, const Options &options)
      : statistics(statistics), options(options), borders(statistics.module),
        ranges(statistics, /*byError=*/false), isStatic(options.precision == Precision::Int8) {}

  void run() {
    llvm::MapVector<Operation *, std::pair<ChannelMap, MappedTensor>> layers;
    auto apply = [&](ArrayRef<Layer> readers, const MappedTensor &input) {
      throwIfCancelled();
      if (!input.map)
        return;
      for (const Layer &layer : readers)
        layers[layer.operation()].first = input.map;
      applyMap(readers, input);
    };
    for (auto &[value, readers] : borders.inputs) {
      if (!isStatic)
        llvm::erase_if(readers,
                       [](const Layer &l) { return weightOperands(l.operation()).empty(); });
      if (!readers.empty())
        apply(readers, mapInput(value, readers));
    }
    // A map that goes by the weights alone is the same wherever they are read.
    if (!isStatic)
      for (const auto &[value, readers] : borders.sharedInputs)
        apply(readers, {smoothestMap(readers, std::nullopt, options, withoutSamples)});
    // Weights with one scale for all channels would lose what the result gains.
    if (isStatic && !options.forMicro() && options.runtimeHas({2, 17}))
      for (const Layer &layer : borders.results)
        if (MappedTensor result = mapResult(layer); result.map)
          layers[layer.operation()].second = std::move(result);

    for (const auto &[op, maps] : layers)
      rewriteLayer(*Layer::of(op), maps.first, maps.second);
    if (!borders.sharedInputs.empty())
      shareEqualWeights(statistics.module);
  }

private:
  MappedTensor observe(Value value, int64_t channels) const {
    const auto *seen = statistics.tensors.find(value);
    if (seen == statistics.tensors.end() || !ranges.observed(value).isFinite())
      return {};
    const auto &[lows, highs] = seen->second.channels;
    // Saved statistics may know only the tensor as a whole.
    if (std::ssize(lows) != channels || (llvm::all_equal(lows) && llvm::all_equal(highs)))
      return {};
    double rows = 0;
    for (auto [bin, count] : seen->second.histogram.bins())
      rows += static_cast<double>(count) / static_cast<double>(channels);
    constexpr double leastRows = 8;
    if (rows < leastRows)
      return {};
    return {{}, ChannelProfile{lows, highs, std::vector<float>(channels)}, rows};
  }

  MappedTensor mapInput(Value value, ArrayRef<Layer> readers) const {
    MappedTensor input = observe(value, readers.front().inputDepth());
    bool isWide = borders.wide.contains(value.getDefiningOp());
    if (!input.profile) {
      if (!isStatic && (!isWide || isNormalized(value)))
        input.map =
            smoothestMap(readers, std::nullopt, options, isWide ? withoutSamples : atInputs);
      return input;
    }
    if (isWide ? isStatic && !options.methods.wideResiduals : bitWidth(options.inputType()) == 8)
      return {};
    if (isWide && input.rows < rowsToWakeAll)
      wakeQuietFeatures(*input.profile);
    PatchMean mean = statistics.patchMeans.lookup(readers.front().operation());
    if (mean.count > 0 && llvm::none_of(readers, padsInput))
      for (auto [centre, sum] : llvm::zip(input.profile->means, mean.sums))
        centre = static_cast<float>(sum / static_cast<double>(mean.count));
    input.map = smoothestMap(readers, input.profile, options, isWide ? amongWideOps : atInputs);
    double margin = input.marginFor(isWide ? smoothedReach : filledReach);
    for (auto [low, high, centre, unit] :
         llvm::zip(input.profile->lows, input.profile->highs, input.map.centres, input.map.units)) {
      Range shifted{(low - centre) * margin, (high - centre) * margin};
      input.shifted = input.shifted.joined(shifted);
      input.mapped = input.mapped.joined({shifted.low / unit, shifted.high / unit});
    }
    return input;
  }

  MappedTensor mapResult(const Layer &layer) const {
    Value value = layer.operation()->getResult(0);
    MappedTensor result = observe(value, layer.channels());
    if (!result.profile || !options.methods.wideResiduals)
      return {};
    bool isLinear = activationOf(layer.operation()) == Activation::None;
    result.map = fillingMap(*result.profile, result.marginFor(filledReach),
                            isLinear ? ranges.needed(value).low : 0, isLinear);
    result.shifted = {0, rangeOf(result.map.units).high};
    result.mapped = {0, 1};
    return result;
  }

  void describe(Value value, Range range) {
    Histogram histogram;
    histogram.add({static_cast<float>(range.low), static_cast<float>(range.high)}, 0);
    statistics.tensors[value] = TensorStatistics::spanning(histogram, 0);
  }

  template <typename Op> Value addStep(Builder &b, Value input, ArrayRef<float> numbers) {
    Value step = b.binary<Op>(input, b.constant(Tensor::from<float>(std::ssize(numbers), numbers)));
    statistics.channelMaps.insert(step.getDefiningOp());
    return step;
  }

  void applyMap(ArrayRef<Layer> readers, const MappedTensor &input) {
    Value value = readers.front().input();
    mlir::OpBuilder inserter(readers.front().operation());
    Builder b(inserter, value.getLoc());
    Value mapped = value;
    if (input.map.shifts()) {
      mapped = addStep<SubOp>(b, mapped, input.map.centres);
      describe(mapped, input.shifted);
    }
    mapped = addStep<MulOp>(
        b, mapped, llvm::map_to_vector(input.map.units, [](float unit) { return 1 / unit; }));
    if (input.profile)
      describe(mapped, input.mapped);
    else
      statistics.tensors.try_emplace(mapped);
    for (const Layer &layer : readers) {
      layer.operation()->setOperand(layer.inputIndex(), mapped);
      auto &[count, sums] = statistics.patchMeans[layer.operation()];
      for (auto [i, sum] : llvm::enumerate(sums)) {
        size_t channel = i % input.map.units.size();
        sum = (sum - static_cast<double>(count) * input.map.centres[channel]) /
              input.map.units[channel];
      }
    }
    if (auto before = opsFromInputsTo(value))
      statistics.channelMaps.insert_range(*before);
  }

  void rewriteLayer(const Layer &layer, const ChannelMap &input, const MappedTensor &result) {
    Operation *op = layer.operation();
    mlir::OpBuilder inserter(op);
    Builder b(inserter, op->getLoc());
    auto replace = [&](unsigned index, const Tensor &tensor) {
      Value old = op->getOperand(index);
      op->setOperand(index, b.constant(tensor));
      b.dropIfUnusedConstant(old);
    };
    MappedWeights weights = mappedWeights(layer, input, result.map);
    if (layer.bias() || input.shifts() || result.map.shifts())
      replace(layer.biasIndex(), weights.bias);
    replace(Layer::filterIndex, weights.filter);
    if (!result.map)
      return;

    Value own = op->getResult(0);
    auto uses = llvm::to_vector(llvm::make_pointer_range(own.getUses()));
    TensorStatistics before = statistics.tensors[own];
    describe(own, result.mapped);
    inserter.setInsertionPointAfter(op);
    Value restored = addStep<MulOp>(b, own, result.map.units);
    if (result.map.shifts()) {
      describe(restored, result.shifted);
      restored = addStep<AddOp>(b, restored, result.map.centres);
    }
    statistics.tensors[restored] = std::move(before);
    for (mlir::OpOperand *use : uses)
      use->set(restored);
  }

  Statistics &statistics;
  const Options &options;
  Borders borders;
  /// Of the module as it was.
  Ranges ranges;
  bool isStatic;
};

} // namespace

llvm::MapVector<Value, int64_t> findSmoothableTensors(ModuleOp module) {
  Borders borders(module);
  llvm::MapVector<Value, int64_t> tensors;
  for (const auto &[value, readers] : borders.inputs)
    tensors[value] = readers.front().inputDepth();
  for (const Layer &layer : borders.results)
    tensors[layer.operation()->getResult(0)] = layer.channels();
  return tensors;
}

void smoothLayers(Statistics &statistics, const Options &options) {
  if (!options.methods.smoothing || options.precision > Precision::Int8)
    return;
  Phase phase("smooth");
  Smoother(statistics, options).run();
}

} // namespace graphkiln::quantize
