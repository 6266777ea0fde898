#include "lite/Functions.h"
#include "quantize/graph/Plan.h"
#include "quantize/guard/Goal.h"
#include "quantize/guard/Guard.h"
#include "support/Job.h"

#include "llvm/Support/Format.h"

namespace graphkiln::quantize {
namespace {

constexpr int64_t fewSamples = 8;
constexpr size_t layersNamed = 3;

bool areAllTheSame(ArrayRef<Example> examples) {
  if (examples.size() < 2)
    return false;
  std::vector<Tensor> first = loadWave(examples.front()).samples.front().inputs;
  return llvm::all_of(examples.drop_front(), [&](const Example &example) {
    return loadWave(example).samples.front().inputs == first;
  });
}

/// Whether each input holds one number throughout.
bool areConstant(ArrayRef<Example> examples) {
  std::vector<Tensor> first = loadWave(examples.front()).samples.front().inputs;
  return !first.empty() && (examples.size() < 2 || areAllTheSame(examples)) &&
         llvm::all_of(first, [](const Tensor &input) { return input.splatValue().has_value(); });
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

/// `output 'y' has 3.0 dB`.
std::string describeOutput(const OutputNoise &output) {
  return text("output ", describeWorstPart(output), output.parts.size() > 1 ? "," : "", " has ",
              output.noise().agreement() ? "" : "an SQNR of ", formatNoise(output.noise()));
}

std::string remedyFor(const Result &result, const Options &options) {
  if (options.guarding == Guarding::Warn)
    return "without --no-repair, the layers that need it are raised";
  std::string limits;
  for (auto [holds, flag] :
       {std::pair(options.integerOnly, "--integer-only"),
        {bitWidth(options.inputType()) == 8 || bitWidth(options.outputType()) == 8,
         "8-bit inputs and outputs"},
        {!options.overrides.empty(), "--layer-precision"}})
    if (holds)
      limits += text(limits.empty() ? "" : " or ", flag);
  if (!limits.empty())
    return "raising layers does not cure it; try without " + limits;
  return result.isSeeded ? "give real samples with --calibration"
                         : "raising layers does not cure it";
}

} // namespace

std::string formatNoise(const Noise &noise) {
  return noise.agreement() ? text(llvm::format("%.1f%% agreement", *noise.agreement()))
                           : formatDecibels(noise.sqnr());
}

std::string describeWorstPart(const OutputNoise &output) {
  return text(quote(output.name), output.parts.size() > 1 ? ", channels " : "",
              output.worstPart().channels);
}

std::string formatDecibels(double decibels) {
  return decibels >= Noise::largestSqnr ? "exact" : text(llvm::format("%.1f dB", decibels));
}

std::string formatAccuracy(const Accuracy &accuracy) {
  return text(llvm::format("top-1 %.1f%% (float %.1f%%)", accuracy.ofQuantized, accuracy.ofFloat));
}

void warnOfWeakCalibration(const Statistics &statistics, ArrayRef<Example> examples,
                           const Options &options) {
  if (statistics.exampleCount == 0)
    return;
  std::vector<std::string> constants;
  bool varies = false;
  for (FuncOp entry : lite::entryFunctions(statistics.module)) {
    for (mlir::BlockArgument input : entry.getArguments()) {
      const auto *seen = statistics.tensors.find(input);
      if (seen == statistics.tensors.end())
        continue;
      Range range = seen->second.histogram.extremes();
      varies |= range.low < range.high;
      if (range.low == range.high)
        constants.push_back(text("the calibration data is constant: input ",
                                 quote(lite::inputName(entry, input.getArgNumber())), " is always ",
                                 range.low));
    }
  }
  if (options.repairs() && !varies &&
      (examples.empty() ? !constants.empty() : areConstant(examples)))
    throwError(ErrorKind::Check,
               text(constants.empty() ? "the calibration data is constant" : constants.front(),
                    "\ngive inputs like those that the model will get"));
  llvm::for_each(constants, warn);
  if (statistics.exampleCount < fewSamples)
    warn(text("calibration had only ", counted(statistics.exampleCount, "sample"),
              ", too few to show the ranges of real data\nabout 100 are usually enough"));
  if (areAllTheSame(examples))
    warn("the calibration samples are all the same");
}

std::string doubtInputRanges(const Statistics &statistics) {
  // The span of the first layer's channels is from 1 to 30 in trained networks.
  constexpr double leastSwing = 0.1, mostSwing = 100, spanOfUnits = 8, spanOfBytes = 32;
  constexpr double beyondBytes = 400;
  for (FuncOp entry : lite::entryFunctions(statistics.module)) {
    for (mlir::BlockArgument input : entry.getArguments()) {
      const auto *seen = statistics.tensors.find(input);
      if (seen == statistics.tensors.end() || !colourAxisOf(input))
        continue;
      Range range = seen->second.histogram.extremes();
      double swing = range.span() * gainOf(input).value_or(NAN);
      bool isSmall = swing < leastSwing && range.span() < spanOfUnits && range.span() > 0;
      bool isLarge = swing > mostSwing && range.span() > spanOfBytes;
      bool isBeyondBytes = range.span() > beyondBytes && !(swing < mostSwing);
      if (!isSmall && !isLarge && !isBeyondBytes)
        continue;
      std::string doubt = text(
          "the samples' range looks wrong: input ",
          quote(lite::inputName(entry, input.getArgNumber())), " runs from ",
          llvm::format("%.4g to %.4g", range.low, range.high),
          ", and the model seems to be made for ", isSmall ? "pixels of 0 to 255" : "values near 1",
          "\nprepare them as in training; --image-mean and --image-scale apply to pixels "
          "of 0 to 255");
      // A first layer of untrained weights suggests nothing, so that alone needs a poor result.
      if (isBeyondBytes && swing > mostSwing)
        warn(doubt);
      return doubt;
    }
  }
  return "";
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
  // Unlike 8 bits, 4 ruin most models that are not repaired.
  if (!result.whyUnmeasured.empty() && !result.measurement && options.precision == Precision::Int4)
    throwError(ErrorKind::Check,
               text("the error of 4-bit weights cannot be measured, as ", result.whyUnmeasured,
                    "\nadd --calibration or --evaluation, or use --quantize dynamic; --no-repair "
                    "writes the plain result anyway"));
  if (!result.whyUnmeasured.empty())
    warn(text("the error was not measured",
              result.measurement && result.calibrationSamples > 0 ? " on real data" : "", ", as ",
              result.whyUnmeasured, "\nadd --calibration or --evaluation"));
  const OutputNoise *worst = result.measurement ? result.measurement->worstOutput() : nullptr;
  if (!worst)
    return;
  auto complaint = [&](const std::string &problem) {
    std::string causes = text(problem, result.isSeeded ? ", on seeded inputs" : "",
                              worstLayers(result.layers), "\n", remedyFor(result, options));
    return result.rangeDoubt.empty() ? causes : text(result.rangeDoubt, "\n", causes);
  };
  for (const OutputNoise &output : result.measurement->outputs)
    for (const PartNoise &part : output.parts)
      if (!part.noise.isFinite())
        throwError(ErrorKind::Check,
                   complaint(text("output ", quote(output.name),
                                  " has other infinities or NaNs than in the float model")));
  for (const OutputNoise &output : result.measurement->outputs)
    if (options.repairs() && output.isJudged && isRuined(output.noise()))
      throwError(ErrorKind::Check,
                 text(complaint("the quantised model is ruined: " + describeOutput(output)),
                      "\n--no-repair writes the plain result anyway"));
  const std::optional<Accuracy> &accuracy = result.measurement->accuracy;
  std::string problem;
  if (accuracy && accuracy->ofFloat - accuracy->ofQuantized > poorDrop)
    problem = formatAccuracy(*accuracy);
  else if (worst->noise().sqnr() < poorSqnr)
    problem = describeOutput(*worst);
  if (!problem.empty() && !options.hasBound())
    warn(complaint("the quantised model is poor: " + problem));
  else if (result.poorStart && !result.rangeDoubt.empty())
    warn(result.rangeDoubt);
}

std::string describeMissedBound(const Measurement &plain, const Options &options) {
  std::string reached;
  if (const OutputNoise *worst = plain.worstOutput())
    reached = describeOutput(*worst);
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
