#include "lite/Functions.h"
#include "quantize/graph/Plan.h"
#include "quantize/guard/Guard.h"
#include "support/Job.h"

#include "llvm/Support/Format.h"

namespace graphkiln::quantize {
namespace {

constexpr int64_t fewSamples = 8;
/// An error of a tenth of the signal's amplitude.
constexpr double poorSqnr = 20;
constexpr double poorDrop = 2;
constexpr size_t layersNamed = 3;

bool areAllTheSame(ArrayRef<Example> examples) {
  if (examples.size() < 2)
    return false;
  std::vector<Tensor> first = loadWave(examples.front()).samples.front().inputs;
  return llvm::all_of(examples.drop_front(), [&](const Example &example) {
    return loadWave(example).samples.front().inputs == first;
  });
}

std::string worstLayers(ArrayRef<LayerReport> layers) {
  std::vector<const LayerReport *> ranked;
  for (const LayerReport &layer : layers)
    if (layer.precision != Precision::Float32 && (layer.ownSqnr || layer.sqnr))
      ranked.push_back(&layer);
  auto sqnrOf = [](const LayerReport *layer) {
    return layer->ownSqnr ? *layer->ownSqnr : *layer->sqnr;
  };
  llvm::stable_sort(ranked, [&](auto *a, auto *b) { return sqnrOf(a) < sqnrOf(b); });
  std::string list;
  for (const LayerReport *layer : ArrayRef(ranked).take_front(layersNamed))
    list += text(list.empty() ? "\nworst layers: " : ", ", quote(layer->name), " ",
                 formatDecibels(sqnrOf(layer)));
  return list;
}

} // namespace

std::string formatDecibels(double decibels) {
  return decibels >= Noise::largestSqnr ? "exact" : text(llvm::format("%.1f dB", decibels));
}

std::string formatAccuracy(const Accuracy &accuracy) {
  return text(llvm::format("top-1 %.1f%% (float %.1f%%)", accuracy.ofQuantized, accuracy.ofFloat));
}

void warnOfWeakCalibration(const Statistics &statistics, ArrayRef<Example> examples) {
  if (statistics.exampleCount == 0)
    return;
  if (statistics.exampleCount < fewSamples)
    warn(text("calibration had only ", counted(statistics.exampleCount, "sample"),
              ", too few to show the ranges of real data\nabout 100 are usually enough"));
  if (areAllTheSame(examples))
    warn("the calibration samples are all the same");
  for (FuncOp entry : lite::entryFunctions(statistics.module)) {
    for (mlir::BlockArgument input : entry.getArguments()) {
      const auto *seen = statistics.tensors.find(input);
      if (seen == statistics.tensors.end())
        continue;
      if (Range range = seen->second.histogram.extremes(); range.low == range.high)
        warn(text("the calibration data is constant: input ",
                  quote(lite::inputName(entry, input.getArgNumber())), " is always ", range.low));
    }
  }
}

void warnOfMixedScales(const Hazards &hazards, const Options &options, bool areFarApart) {
  if (hazards.empty() || !hasIntegerActivations(options.precision))
    return;
  std::string cause = text(quote(layerName(hazards.front().first)),
                           " puts values of very different sizes, such as boxes and scores, into "
                           "one output");
  if (bitWidth(options.outputType()) > 8) {
    if (options.precision == Precision::Int8)
      warn(text(cause, ", so it is kept in ", options.integerOnly ? "int16" : "float"));
    return;
  }
  std::string loss =
      text(cause, "; as ", options.outputType(), " they share one scale, and the small ones are ",
           areFarApart ? "lost" : "coarse",
           "\nuse --output-type float32 or int16, or make them separate outputs");
  // The SQNR would be that of the large values alone.
  if (options.minSqnr || areFarApart)
    throwError(ErrorKind::Check, loss);
  warn(loss);
}

void warnOfPoorResult(const Result &result, const Options &options) {
  if (!result.measurement) {
    if (result.calibrationSamples > 0)
      warn("the error was not measured, as there are statistics but no samples\n"
           "add --calibration or --evaluation");
    return;
  }
  const OutputNoise *worst = result.measurement->worstOutput();
  const std::optional<Accuracy> &accuracy = result.measurement->accuracy;
  for (const OutputNoise &output : result.measurement->outputs)
    if (!output.noise.isFinite())
      throwError(ErrorKind::Check, text("output ", quote(output.name),
                                        " has other infinities or NaNs than in the float model",
                                        worstLayers(result.layers),
                                        "\ntry --min-sqnr, which raises the layers that need it"));
  if (options.hasBound() || !worst)
    return;
  std::string problem;
  if (accuracy && accuracy->ofFloat - accuracy->ofQuantized > poorDrop)
    problem = formatAccuracy(*accuracy);
  else if (worst->noise.sqnr() < poorSqnr)
    problem = text("output ", quote(worst->name), " has an SQNR of ",
                   formatDecibels(worst->noise.sqnr()));
  if (!problem.empty())
    warn(text("the quantised model is poor: ", problem, worstLayers(result.layers),
              "\ntry --min-sqnr, which raises the layers that need it",
              options.precision == Precision::Int8 ? ", or --quantize int16 or dynamic" : ""));
}

std::string describeMissedBound(const Measurement &plain, const Options &options) {
  std::string reached;
  if (const OutputNoise *worst = plain.worstOutput())
    reached = text("output ", quote(worst->name), " has ", formatDecibels(worst->noise.sqnr()));
  if (plain.accuracy)
    reached += text(", ", formatAccuracy(*plain.accuracy));
  return text(options.minSqnr ? text("--min-sqnr ", *options.minSqnr) : "",
              options.minSqnr && options.maxDrop ? " with " : "",
              options.maxDrop ? text("--max-drop ", *options.maxDrop) : "",
              " cannot be met with any layer in ", nameOf(options.precision),
              options.integerOnly ? " or int16" : "", "; with none raised, ", reached,
              "\nlower the bound, or use a wider --quantize");
}

} // namespace graphkiln::quantize
