#include "quantize/Quantizer.h"

#include "lite/Functions.h"
#include "quantize/graph/Preparation.h"
#include "quantize/guard/LayerErrors.h"
#include "quantize/guard/Search.h"
#include "quantize/guard/Warnings.h"
#include "quantize/weights/BiasCorrection.h"
#include "support/Job.h"

#include <map>

namespace graphkiln::quantize {
namespace {

/// Examples for the error of each layer, for weighing layers in a search, and for a second opinion
/// on its candidates.
constexpr size_t layerExamples = 2;
constexpr size_t weighingExamples = 24;
constexpr size_t secondOpinionExamples = 64;

struct Split {
  Examples calibration;
  Examples measured;
};

/// Holds out an evenly spread fifth of each entry function's examples, or for a bound a third.
Split splitExamples(const Data &data, const Options &options) {
  if (!data.evaluation.empty())
    return {data.calibration, data.evaluation};
  size_t share = options.hasBound() ? 3 : 5;
  size_t most = options.hasBound() ? 200 : 50;
  std::map<unsigned, size_t> totals;
  for (const Example &example : data.calibration)
    ++totals[example.entry];
  std::map<unsigned, size_t> seen;
  Split split;
  for (const Example &example : data.calibration) {
    size_t total = totals[example.entry];
    size_t heldOut = std::clamp<size_t>(total / share, 1, most);
    bool isHeldOut = ++seen[example.entry] * heldOut % total < heldOut;
    if (isHeldOut)
      split.measured.push_back(example);
    if (!isHeldOut || total == 1)
      split.calibration.push_back(example);
  }
  return split;
}

Statistics gatherStatistics(ModuleOp module, const Data &data, ArrayRef<Example> examples) {
  Statistics statistics(module);
  for (const auto &[name, content] : data.statistics) {
    try {
      mergeSerialized(statistics, content.str());
    } catch (const Error &error) {
      throw error.within(quote(name));
    }
  }
  if (data.statistics.empty() && !examples.empty())
    calibrate(statistics, examples);
  return statistics;
}

void requireIntegerOnly(const Plan &plan) {
  std::string list;
  size_t count = 0;
  for (const auto &[op, choice] : plan) {
    if (hasIntegerActivations(choice.precision) || ++count > 10)
      continue;
    list += text("\n", quote(layerName(op)), " (", lite::displayName(op),
                 "): ", choice.reason.empty() ? "--layer-precision says so" : choice.reason);
  }
  if (count > 0)
    unsupported("--integer-only, but ", counted(count, "op"), " would stay in float:", list);
}

class Quantizer {
public:
  Quantizer(ModuleOp module, const Options &options, const Data &data)
      : module(module), options(options), split(splitExamples(data, options)),
        statistics(gatherStatistics(module, data, split.calibration)),
        ranges(statistics, options.methods.errorRanges), planner(module, options, ranges),
        weights(module, options, split.calibration), corrector(statistics, split.calibration),
        meter(module, split.measured) {}

  Result run(bool wantsStatistics) {
    warnOfWeakCalibration(statistics);
    warnOfMixedScales(planner.mixedScales(), options);
    Wishes wishes = options.hasBound() ? wishesThatMeetBound() : Wishes();
    Plan plan = planner.plan(wishes);
    Lowered lowered = build(plan);

    Result result;
    result.calibrationSamples = statistics.exampleCount;
    result.measured = split.measured;
    if (!split.measured.empty())
      result.measurement = meter.measure(*lowered.module);
    result.layers = describeLayers(plan, wishes, lowered);
    if (wantsStatistics)
      result.statistics = serialize(statistics);
    result.module = std::move(lowered.module);
    warnOfPoorResult(result, options);
    return result;
  }

private:
  Lowered build(const Plan &plan) {
    if (options.integerOnly)
      requireIntegerOnly(plan);
    Lowered lowered = lower(module, plan, ranges, weights, options);
    if (options.methods.biasCorrection)
      corrector.correctFromActivations(lowered);
    return lowered;
  }

  bool reachesSqnr(const Measurement &measurement) const {
    return llvm::all_of(measurement.outputs, [&](const OutputNoise &output) {
      return output.noise.cautiousSqnr() >= *options.minSqnr;
    });
  }

  bool keepsAccuracy(const Measurement &measurement) const {
    require(measurement.accuracy.has_value(),
            "--max-drop needs labels\nput them in the evaluation data's array 'y'");
    constexpr double roundingSlack = 1e-9;
    return measurement.accuracy->ofFloat - measurement.accuracy->ofQuantized <=
           *options.maxDrop + roundingSlack;
  }

  Wishes wishesThatMeetBound() {
    // Choosing among candidates on a few held-out examples favours one that is lucky on them.
    Meter secondOpinion(module, spreadSubset(split.calibration, secondOpinionExamples));
    Measurement latest;
    auto meetsBound = [&](const Wishes &wishes) {
      Lowered lowered = build(planner.plan(wishes));
      latest = meter.measure(*lowered.module);
      if (options.maxDrop && !keepsAccuracy(latest))
        return false;
      return !options.minSqnr ||
             (reachesSqnr(latest) && reachesSqnr(secondOpinion.measure(*lowered.module)));
    };
    if (meetsBound(Wishes()))
      return Wishes();
    Measurement plain = latest;

    Meter scales(module,
                 spreadSubset(split.calibration.empty() ? split.measured : split.calibration,
                              weighingExamples));
    auto noise = [&](const Wishes &wishes) {
      Lowered lowered = lower(module, planner.plan(wishes), ranges, weights, options);
      if (options.methods.biasCorrection)
        corrector.correctFromStatistics(lowered);
      double sum = 0;
      for (const OutputNoise &output : scales.measure(*lowered.module).outputs)
        sum += output.noise.ratio();
      return sum;
    };
    std::optional<Wishes> wishes = searchPrecisions(planner, options, {noise, meetsBound});
    if (!wishes)
      throwError(ErrorKind::Check, describeMissedBound(plain, options));
    return *wishes;
  }

  std::vector<LayerReport> describeLayers(const Plan &plan, const Wishes &wishes,
                                          const Lowered &lowered) const {
    auto errors =
        measureLayers(module, lowered, ranges, spreadSubset(split.measured, layerExamples));
    auto sqnrOf = [](const Noise &noise) {
      return noise.samples() > 0 ? std::optional(noise.sqnr()) : std::nullopt;
    };
    std::vector<LayerReport> layers;
    for (const auto &[op, choice] : plan) {
      LayerError error = errors.lookup(op);
      layers.push_back({layerName(op), lite::displayName(op), choice.precision, choice.reason,
                        wishes.contains(op), sqnrOf(error.accumulated), sqnrOf(error.own)});
    }
    return layers;
  }

  ModuleOp module;
  const Options &options;
  Split split;
  Statistics statistics;
  Ranges ranges;
  Planner planner;
  WeightStore weights;
  BiasCorrector corrector;
  Meter meter;
};

} // namespace

Result quantizeModule(ModuleOp module, const Options &options, const Data &data) {
  Phase phase("quantize");
  prepare(module, options);
  if (!data.calibration.empty() || !data.evaluation.empty()) {
    if (std::vector<std::string> missing = eval::opsWithoutKernel(module); !missing.empty())
      unsupported("the model cannot be run on samples, as graphkiln cannot evaluate ",
                  quoteList(missing), "\n--quantize fp16, dynamic and int4 work without samples");
  }
  return Quantizer(module, options, data).run(data.wantsStatistics);
}

} // namespace graphkiln::quantize
