#include "quantize/Quantizer.h"

#include "lite/Functions.h"
#include "quantize/Steps.h"
#include "quantize/calibration/Ranges.h"
#include "quantize/graph/WideNorms.h"
#include "quantize/guard/Guard.h"
#include "quantize/guard/Repair.h"
#include "quantize/weights/BiasCorrection.h"
#include "quantize/weights/Smoothing.h"
#include "support/Job.h"

namespace graphkiln::quantize {
namespace {

/// Held-out examples that are measured on, unless a bound needs them all.
constexpr size_t measuredExamples = 50;
/// What is run to find the error of each layer.
constexpr int64_t elementsRunForLayers = 2'000'000;
constexpr const char *withoutSamples = "--quantize fp16, dynamic and int4 work without samples";

Statistics gatherStatistics(ModuleOp module, const Data &data, const Split &split) {
  Statistics statistics(module);
  Kinship kinship = Kinship::Proven;
  for (const auto &[name, content] : data.statistics) {
    try {
      kinship = std::max(kinship, mergeSerialized(statistics, data.origin, content.str()));
    } catch (const Error &error) {
      throw error.within(quote(name));
    }
  }
  completeSaved(statistics, kinship, split.used);
  if (data.statistics.empty() && !split.used.empty()) {
    calibrate(statistics, split.used);
    // A bad sample is refused even if it is never run.
    forEachWave(split.heldOut, "checking samples", [](const Wave &) {});
  }
  return statistics;
}

void reportLacking(const Statistics &statistics, const Options &options) {
  std::vector<std::string> names;
  for (const auto &[value, seen] : statistics.tensors)
    if (seen.isLacking)
      names.push_back(lite::sourceName(value.getLoc()));
  if (names.empty() || !hasIntegerActivations(options.precision))
    return;
  std::string cause = text("the statistics were saved of another form of this graph, and lack ",
                           counted(names.size(), "tensor"), ", first ", quote(names.front()));
  constexpr const char *remedy = "\nadd some samples with --calibration";
  require(!options.integerOnly, cause, remedy);
  warn(text(cause, "; the ops around them stay in float", remedy));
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
  /// `reference` computes what the model did; the module of `statistics` is the one to quantise.
  Quantizer(ModuleOp reference, const Statistics &statistics, const Ranges &ranges,
            const Options &options, Examples calibration, Examples measured)
      : reference(reference), module(statistics.module), statistics(statistics), ranges(ranges),
        options(options), calibration(std::move(calibration)), measured(std::move(measured)),
        planner(module, options, ranges), weights(module, options, this->calibration),
        corrector(statistics, this->calibration, options.highEffort) {}

  Result run() {
    warnOfWeakCalibration(statistics, calibration, options);
    warnOfMixedScales(planner.mixedScales(), options,
                      !findMixedScales(module, ranges, lostRatio).empty());
    Result result;
    result.calibrationSamples = statistics.exampleCount;
    if (measured.empty() && options.guarding != Guarding::Off)
      findExamples(result);
    result.measured = measured;
    result.meter = std::make_unique<Meter>(reference, measured);
    bool searches = !measured.empty() && (options.hasBound() || options.repairs());
    Candidate chosen = searches ? repaired(result) : plain();
    result.layers = describeLayers(chosen.plan, chosen.wishes, chosen.lowered);
    result.measurement = std::move(chosen.measurement);
    result.module = std::move(chosen.lowered.module);
    return result;
  }

private:
  void findExamples(Result &result) {
    auto isRounded = [](const auto &planned) {
      return planned.second.precision != Precision::Float32;
    };
    if (options.repairs() && llvm::any_of(planner.plan(Wishes()), isRounded)) {
      result.seeded = seedExamples(module, statistics.exampleCount > 0 ? &statistics : nullptr);
      result.whyUnmeasured = result.seeded.whyNot;
      measured = result.seeded.lifelike;
      result.isSeeded = true;
    }
    if (statistics.exampleCount > 0)
      result.whyUnmeasured = "there are statistics but no samples";
  }

  Candidate lowerWith(const Wishes &wishes) {
    Plan plan = planner.plan(wishes);
    if (options.integerOnly)
      requireIntegerOnly(plan);
    Lowered lowered = lower(module, plan, ranges, weights, options);
    return {wishes, std::move(plan), std::move(lowered)};
  }

  void correctBiases(const Candidate &candidate) {
    if (options.methods.biasCorrection)
      corrector.correctFromActivations(candidate.lowered);
  }

  Candidate plain() {
    Candidate candidate = lowerWith(Wishes());
    correctBiases(candidate);
    return candidate;
  }

  Candidate repaired(Result &result) {
    auto lowering = [&](const Wishes &wishes) { return lowerWith(wishes); };
    auto correction = [&](const Candidate &candidate) { correctBiases(candidate); };
    auto ladder = [&] { return makeLadder(module, planner, ranges, weights, options); };
    Repair::Subject subject{reference, module, options, lowering, correction, ladder};
    Repair repair(
        subject, *result.meter,
        {calibration, result.seeded.ofVerify, result.isSeeded && statistics.exampleCount > 0});
    Candidate chosen = repair.run();
    result.poorStart = std::move(repair.poorStart);
    result.wasSlow = repair.wasSlow;
    return chosen;
  }

  std::vector<LayerReport> describeLayers(const Plan &plan, const Wishes &wishes,
                                          const Lowered &lowered) const {
    auto errors = measureLayers(
        module, lowered, ranges,
        spreadSubset(measured, affordableExamples(module, elementsRunForLayers, 1, 8)));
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

  ModuleOp reference;
  ModuleOp module;
  const Statistics &statistics;
  const Ranges &ranges;
  const Options &options;
  Examples calibration;
  Examples measured;
  Planner planner;
  WeightStore weights;
  BiasCorrector corrector;
};

} // namespace

Result quantizeModule(ModuleOp module, const Options &options, const Data &data) {
  Phase phase("quantize");
  prepare(module, hasIntegerActivations(options.precision));
  if (!data.calibration.empty() || !data.evaluation.empty())
    eval::requireKernels(module, withoutSamples);
  Split split(data.calibration);
  Statistics statistics = gatherStatistics(module, data, split);
  std::string serialized = data.wantsStatistics ? serialize(statistics, data.origin) : "";
  reportLacking(statistics, options);
  std::string rangeDoubt = doubtInputRanges(statistics);
  if (!data.evaluation.empty())
    calibrate(statistics, split.heldOut);

  OwnedModule reference(module.clone());
  if (options.integerOnly && options.methods.wideResiduals)
    levelRowsInNorms(statistics, split.used);
  smoothLayers(statistics, options);
  Ranges ranges(statistics, options.methods.errorRanges);
  if (options.methods.equalization && options.precision == Precision::Int8)
    equalizeChannels(statistics, ranges);
  Examples calibration = data.calibration;
  Examples measured = data.evaluation;
  if (measured.empty()) {
    calibration = split.used;
    measured = split.toMeasure(options.hasBound() ? split.heldOut.size() : measuredExamples);
  }
  if (options.guarding == Guarding::Off && !options.hasBound())
    measured.clear();
  Result result = Quantizer(*reference, statistics, ranges, options, calibration, measured).run();
  result.rangeDoubt = std::move(rangeDoubt);
  result.isHeldOut = !data.evaluation.empty() || !split.heldOut.empty();
  result.statistics = std::move(serialized);
  result.reference = std::move(reference);
  return result;
}

void conclude(Result &result, std::optional<Measurement> measurement, const Options &options) {
  result.measurement = std::move(measurement);
  if (options.guarding != Guarding::Off)
    warnOfPoorResult(result, options);
  if (!result.measurement)
    return;
  const OutputNoise *worst = result.measurement->worstOutput();
  if (options.minSqnr && worst && worst->noise().sqnr() < *options.minSqnr)
    throwError(ErrorKind::Check,
               text("the file has ", formatNoise(worst->noise()), " in the output ",
                    describeWorstPart(*worst), ", which misses --min-sqnr ", *options.minSqnr,
                    "\nask for a few decibels more, which raises more layers"));
  if (options.maxDrop && !Goal::of(options).keepsAccuracy(*result.measurement))
    throwError(ErrorKind::Check,
               text("the file has ", formatAccuracy(*result.measurement->accuracy),
                    ", which misses --max-drop ", *options.maxDrop,
                    "\nask for a smaller drop, which raises more layers"));
}

std::vector<LayerReport> describeFloatOps(ModuleOp module, bool integerOnly) {
  Plan plan = planOfFloatOps(module);
  if (integerOnly)
    requireIntegerOnly(plan);
  std::vector<LayerReport> layers;
  for (const auto &[op, choice] : plan)
    layers.push_back({layerName(op), lite::displayName(op), choice.precision, choice.reason});
  return layers;
}

std::string collectStatistics(ModuleOp module, const Data &data) {
  OwnedModule prepared(module.clone());
  prepare(*prepared, /*forIntegerActivations=*/true);
  eval::requireKernels(*prepared, withoutSamples);
  return serialize(gatherStatistics(*prepared, data, Split(data.calibration)), data.origin);
}

} // namespace graphkiln::quantize
