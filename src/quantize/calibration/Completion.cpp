// Statistics that were saved of another graph: whether they can be this model's, and what they
// lack.

#include "eval/kernels/RealValues.h"
#include "lite/Functions.h"
#include "quantize/calibration/Statistics.h"
#include "quantize/graph/Kernels.h"

namespace graphkiln::quantize {
namespace {

/// Of a tensor's magnitude: what folding weights in another way rounds, and what other samples add.
constexpr double roundingSlack = 1e-3, samplingSlack = 0.25;

bool covers(Range outer, Range inner, double slack) {
  return inner.low >= outer.low - slack && inner.high <= outer.high + slack;
}

bool covers(const TensorStatistics &outer, const TensorStatistics &inner, double slack) {
  Range whole = outer.histogram.extremes();
  return outer.isLacking || inner.isLacking || !whole.isFinite() ||
         covers(whole, inner.histogram.extremes(), slack * whole.magnitude());
}

/// A layer's mean input gives its mean result, which must lie between the extremes of each channel.
/// Where the next layer has the mean of the same rows, that is no lower, even after a ReLU.
bool suitsWeights(const Statistics &statistics, const Layer &layer, const PatchMean &mean) {
  Operation *op = layer.operation();
  const auto *result = statistics.tensors.find(op->getResult(0));
  if (mean.count == 0 || isa<lite::TransposeConvOp>(op) || result == statistics.tensors.end() ||
      result->second.isLacking || !result->second.histogram.extremes().isFinite())
    return true;
  Range whole = result->second.histogram.extremes();
  ChannelExtremes bounds = result->second.channels;
  bounds.lows.resize(layer.channels(), static_cast<float>(whole.low));
  bounds.highs.resize(layer.channels(), static_cast<float>(whole.high));
  for (Operation *user : op->getUsers())
    if (PatchMean next = statistics.patchMeans.lookup(user);
        isa<lite::FullyConnectedOp>(op) && isa<lite::FullyConnectedOp>(user) &&
        lite::activationOf(op) <= lite::Activation::Relu && mean.count == next.count &&
        mean.count == statistics.exampleCount && next.sums.size() == bounds.highs.size())
      for (auto [high, sum] : llvm::zip(bounds.highs, next.sums))
        high = static_cast<float>(sum / static_cast<double>(next.count));
  std::vector<float> means = layer.biasValues();
  for (auto [value, product] : llvm::zip(means, layer.meanProducts(layer.filter(), mean)))
    value += static_cast<float>(product);
  eval::activate(means, lite::activationOf(op));
  return llvm::all_of(llvm::zip(bounds.lows, bounds.highs, means), [&](auto channel) {
    auto [low, high, value] = channel;
    return !std::isfinite(value) ||
           covers({low, high}, {value, value}, roundingSlack * whole.magnitude());
  });
}

bool sawSameInputs(Statistics &saved, Statistics &fresh) {
  // Flags and one-hot rows look alike in any samples.
  constexpr size_t fewBins = 8;
  bool isTelling = false;
  for (FuncOp entry : lite::entryFunctions(saved.module)) {
    for (Value input : entry.getArguments()) {
      if (!isFloat32(input) ||
          saved.tensors[input].histogram.bins() != fresh.tensors[input].histogram.bins())
        return false;
      isTelling |= fresh.tensors[input].histogram.bins().size() > fewBins;
    }
  }
  return isTelling;
}

/// A tensor that changed its meaning differs alone. Other weights show at the end of the model.
bool endAlike(Statistics &saved, Statistics &fresh, bool sawSame) {
  Values ends;
  for (FuncOp entry : lite::entryFunctions(saved.module)) {
    llvm::append_range(ends, lite::outputsOf(entry));
    auto layers = llvm::filter_to_vector(llvm::make_pointer_range(entry.front()),
                                         [](Operation *op) { return Layer::of(op).has_value(); });
    if (!layers.empty())
      ends.push_back(layers.back()->getResult(0));
  }
  return llvm::all_of(ends, [&](Value end) {
    if (!saved.tensors.contains(end))
      return true;
    const TensorStatistics &then = saved.tensors[end], &now = fresh.tensors[end];
    return sawSame ? covers(then, now, roundingSlack) && covers(now, then, roundingSlack)
                   : covers(then, now, samplingSlack);
  });
}

/// Whether other samples could have given a layer about the same mean input.
bool meansAlike(const PatchMean &saved, const PatchMean &fresh, Range input) {
  double apart = 0, size = 0;
  for (auto [a, b] : llvm::zip(saved.sums, fresh.sums)) {
    double mean = a / static_cast<double>(saved.count);
    apart = std::hypot(apart, mean - b / static_cast<double>(fresh.count));
    size = std::hypot(size, mean);
  }
  double noise =
      input.magnitude() * std::sqrt(static_cast<double>(saved.sums.size()) /
                                    static_cast<double>(std::min(saved.count, fresh.count)));
  return !(apart > samplingSlack * size + noise);
}

/// Whether the result of an elementwise op lacks what the op makes of its operand's extremes.
bool contradictsOperand(const Statistics &statistics, Operation *op) {
  const lite::OpInfo *info = lite::infoOf(op);
  if (!info || (info->role != lite::Role::Unary && info->role != lite::Role::Binary) ||
      !llvm::all_of(op->getOperands(), isFloat32) || !eval::hasKernel(op) ||
      (op->getNumOperands() == 2 && !lite::splatOf(op->getOperand(1))))
    return false;
  const auto *from = statistics.tensors.find(op->getOperand(0));
  const TensorStatistics &to = statistics.tensors.find(op->getResult(0))->second;
  if (from == statistics.tensors.end() || from->second.isLacking || to.isLacking)
    return false;
  Range given = from->second.histogram.extremes(), seen = to.histogram.extremes();
  if (!given.isFinite() || !seen.isFinite())
    return false;
  SmallVector<Tensor> inputs{Tensor::fromDoubles(DType::Float32, {2}, {given.low, given.high})};
  if (op->getNumOperands() == 2)
    inputs.push_back(Tensor::fromDoubles(DType::Float32, {2}, *lite::splatOf(op->getOperand(1))));
  Range made = rangeOf(eval::evaluate(op, inputs).front().values<float>());
  return made.isFinite() && !covers(seen, made, roundingSlack * seen.magnitude());
}

/// The steps of a node go by their order, which a later lowering may have changed.
void dropContradictedNodes(Statistics &statistics) {
  llvm::StringSet<> nodes;
  for (Value value : llvm::make_first_range(statistics.tensors))
    if (Operation *op = value.getDefiningOp(); op && contradictsOperand(statistics, op))
      nodes.insert_range(
          std::array{lite::sourceName(op->getLoc()), lite::sourceName(op->getOperand(0).getLoc())});
  for (auto &[value, seen] : statistics.tensors)
    if (value.getDefiningOp() && nodes.contains(lite::sourceName(value.getLoc())))
      seen = {.channels = ChannelExtremes(seen.channels.lows.size()), .isLacking = true};
}

/// Gives `target` the values of `sources`, if all are known.
void derive(Statistics &statistics, Value target, ValueRange sources) {
  auto *entry = statistics.tensors.find(target);
  if (entry == statistics.tensors.end() || !entry->second.isLacking)
    return;
  Histogram histogram;
  for (Value source : sources) {
    const auto *known = statistics.tensors.find(source);
    if (const Tensor *constant = lite::constantOf(source))
      histogram.add(constant->values<float>(), 0);
    else if (known == statistics.tensors.end() || known->second.isLacking)
      return;
    else
      histogram.merge(known->second.histogram);
  }
  if (!histogram.extremes().isEmpty())
    entry->second = TensorStatistics::spanning(histogram, entry->second.channels.lows.size());
}

/// Through ops that make no new values, and back through those that lose none either.
void deriveLacking(Statistics &statistics) {
  using namespace lite;
  for (auto &[value, seen] : statistics.tensors)
    if (seen.isLacking)
      seen = {.channels = ChannelExtremes(seen.channels.lows.size()), .isLacking = true};
  auto keepsAll = llvm::IsaPred<ReshapeOp, SqueezeOp, ExpandDimsOp, TransposeOp, DepthToSpaceOp,
                                SpaceToDepthOp>;
  for (Value value : llvm::reverse(llvm::make_first_range(statistics.tensors)))
    if (Operation *op = value.getDefiningOp(); op && keepsAll(op))
      derive(statistics, op->getOperand(0), value);
  // Padding adds only zeros, which every grid has.
  for (Value value : llvm::make_first_range(statistics.tensors))
    if (Operation *op = value.getDefiningOp();
        op && infoOf(op) && activationOf(op) == Activation::None &&
        (keepsAll(op) ||
         isa<ConcatenationOp, PackOp, UnpackOp, SplitOp, SplitVOp, SliceOp, StridedSliceOp,
             GatherOp, TileOp, BroadcastToOp, PadOp, MaxPool2DOp>(op)))
      derive(statistics, value, realOperands(op));
}

} // namespace

void completeSaved(Statistics &statistics, Kinship kinship, ArrayRef<Example> examples) {
  auto seen = llvm::make_second_range(statistics.tensors);
  if (kinship == Kinship::Proven && llvm::none_of(seen, std::mem_fn(&TensorStatistics::isLacking)))
    return;
  if (kinship != Kinship::Proven) {
    for (const auto &[op, mean] : statistics.patchMeans)
      require(suitsWeights(statistics, *Layer::of(op), mean), ofAnotherModel);
    dropContradictedNodes(statistics);
  }
  if (examples.empty()) {
    require(kinship != Kinship::Doubtful, ofAnotherModel,
            ", or if it is this model, add the samples that they came from with --calibration");
    return deriveLacking(statistics);
  }

  Statistics fresh(statistics.module);
  calibrate(fresh, examples);
  bool areSame = statistics.exampleCount == fresh.exampleCount && sawSameInputs(statistics, fresh);
  if (kinship == Kinship::Doubtful || (kinship == Kinship::Likely && areSame))
    require(endAlike(statistics, fresh, areSame), ofAnotherModel);
  for (const auto &[op, mean] : fresh.patchMeans) {
    Range input = fresh.tensors.lookup(Layer::of(op)->input()).histogram.extremes();
    require(kinship != Kinship::Doubtful || meansAlike(statistics.patchMeans[op], mean, input),
            ofAnotherModel);
    statistics.patchMeans[op].merge(mean);
  }
  for (auto [saved, now] : llvm::zip(seen, llvm::make_second_range(fresh.tensors))) {
    saved.merge(now);
    saved.isLacking = false;
  }
  if (areSame)
    statistics = std::move(fresh);
}

} // namespace graphkiln::quantize
