#include "language/Quantizer.h"

#include "language/Smoothing.h"
#include "runtime/faults/IntegerKernels.h"
#include "support/Job.h"

namespace graphkiln::language {
namespace {

using quantize::Precision;

Plan planFor(Decoder &model, const quantize::Options &options) {
  Plan plan{.blockSize = options.blockSize};
  llvm::StringSet<> matched;
  for (const Matrix *matrix : model.matrices()) {
    Plan::Choice choice{options.precision};
    for (const quantize::Override &override : options.overrides) {
      bool isHead = matrix == &model.head() && override.pattern.match("lm_head");
      if (isHead || override.pattern.match(matrix->name)) {
        choice = {override.precision, true};
        matched.insert(*override.spelling);
      }
    }
    // The 4-bit kernels want rows of whole bytes.
    if (choice.precision == Precision::Int4 && matrix->inputs() % 2 != 0)
      choice = {Precision::Dynamic, true};
    plan.choices[matrix->name] = choice;
  }
  for (const quantize::Override &override : options.overrides)
    if (!matched.contains(*override.spelling))
      usageError("--layer-precision ", quote(*override.spelling),
                 " matches no matrix\nthey have names such as ",
                 quote(model.blocks.front()[Role::Down].name));
  return plan;
}

/// How much text to work with.
struct Amounts {
  int64_t length, calibrationTexts, measuredTexts;
};

Amounts amountsFor(const Decoder &model, bool compensates, bool highEffort, int64_t context) {
  constexpr int64_t shortText = 12, longText = 128;
  int64_t length = std::clamp<int64_t>(context, 2, compensates ? longText : shortText);
  if (!compensates)
    return {length, 20, 12};
  // GPTQ needs several tokens for each weight of a row.
  int64_t tokens = std::clamp<int64_t>(4 * std::max(model.inner, model.hidden), 1024, 8192);
  return {length, ceilDiv(tokens, 8 * longText) * 8 * (highEffort ? 4 : 1), 8};
}

Decoder roundEach(Decoder model, const Plan &plan) {
  Phase phase("round");
  std::vector<Matrix *> matrices = model.matrices();
  for (auto [done, matrix] : llvm::enumerate(matrices)) {
    reportProgress("rounding", static_cast<int64_t>(done) + 1, std::ssize(matrices));
    *matrix = plan.stored(*matrix);
  }
  return model;
}

} // namespace

bool Plan::isInteger(const Matrix &matrix) const {
  Precision precision = choices.at(matrix.name).precision;
  return precision == Precision::Int4 || precision == Precision::Dynamic;
}

quantize::WeightFormat Plan::formatOf(const Matrix &matrix) const {
  if (choices.at(matrix.name).precision != Precision::Int4)
    return {DType::Int8};
  bool hasBlocks = blockSize != 0 && matrix.inputs() % blockSize == 0 &&
                   matrix.outputs() >= runtime::leastBlockwiseChannels;
  return {DType::Int4, 0, hasBlocks ? blockSize : 0};
}

Matrix Plan::stored(const Matrix &matrix, const Guidance &guidance) const {
  if (isInteger(matrix))
    return rounded(matrix, formatOf(matrix), guidance);
  constexpr double largestFloat16 = 65504;
  Tensor real = realRows(matrix, 0, matrix.outputs());
  matrix.values.bytes().evict();
  bool isHalved = choices.at(matrix.name).precision == Precision::Float16 &&
                  quantize::rangeOf(real.values<float>()).magnitude() <= largestFloat16;
  return {.name = matrix.name,
          .values = isHalved ? real.convertedTo(DType::Float16) : real,
          .bias = matrix.bias};
}

void checkRequest(const quantize::Request &request) {
  auto refuseFlag = [](bool isGiven, StringRef flag) {
    if (isGiven)
      usageError(flag, " does not apply to a language model");
  };
  refuseFlag(request.integerOnly, "--integer-only");
  refuseFlag(request.savedStatistics.has_value(), "--save-statistics");
  refuseFlag(!request.statistics.empty(), "--statistics");
  for (std::optional<DType> type : {request.ports.input, request.ports.output})
    refuseFlag(type.value_or(DType::Float32) != DType::Float32, "--io-type");
  if (!request.options)
    return;
  refuseFlag(request.options->minSqnr.has_value(), "--min-sqnr");
  refuseFlag(request.options->maxDrop.has_value(), "--max-drop");
  if (hasIntegerActivations(request.options->precision) ||
      llvm::any_of(request.options->overrides,
                   [](const auto &o) { return hasIntegerActivations(o.precision); }))
    usageError("a language model keeps float activations; use dynamic, int4 or fp16");
}

Quantized quantizeDecoder(const Decoder &model, const quantize::Request &request, int64_t context) {
  Phase phase("quantize");
  constexpr int64_t longestText = 512, mostGivenTokens = 16384;
  const quantize::Options &options = *request.options;
  Quantized result{model};
  Plan &plan = result.plan = planFor(result.model, options);
  auto uses = [&](Precision precision) {
    return llvm::any_of(plan.choices,
                        [&](const auto &entry) { return entry.second.precision == precision; });
  };
  bool hasIntegers = uses(Precision::Int4) || uses(Precision::Dynamic);
  bool compensates = options.methods.compensation &&
                     (uses(Precision::Int4) || (hasIntegers && options.highEffort));
  Amounts amounts = amountsFor(model, compensates, options.highEffort, context);
  int64_t longest = std::clamp<int64_t>(context, 2, longestText);
  Texts given = readTexts(request.calibration, model.vocabulary, longest,
                          mostGivenTokens * (options.highEffort ? 2 : 1));
  Texts evaluated = readTexts(request.evaluation, model.vocabulary, longest, mostGivenTokens);
  // Given texts are held out in their turn, if there are enough.
  constexpr size_t heldOutShare = 8;
  if (evaluated.empty() && given.size() >= heldOutShare) {
    Texts kept;
    for (auto [i, text] : llvm::enumerate(given))
      (i % heldOutShare == heldOutShare - 1 ? evaluated : kept).push_back(text);
    given = kept;
  }

  if (!hasIntegers)
    given.clear();
  result.wroteMeasured = evaluated.empty();
  Smoother smoother(model);
  auto watch = std::bind_front(&Smoother::observe, &smoother);
  // A few given sentences alone would calibrate worse than none.
  int64_t lacking = amounts.calibrationTexts - tokensIn(given) / amounts.length;
  int64_t forCalibration = hasIntegers ? std::max<int64_t>(lacking, 0) : 0;
  int64_t forMeasuring = result.wroteMeasured ? amounts.measuredTexts : 0;
  Samples written =
      writeSamples(model, forCalibration + forMeasuring, amounts.length, forCalibration, watch);
  Samples measured = result.wroteMeasured ? written.slice(forCalibration, forMeasuring)
                                          : runSamples(model, evaluated);
  Samples calibration = written.slice(0, forCalibration);
  result.writtenTokens = calibration.tokens();
  if (!given.empty())
    calibration = runSamples(model, given, watch).followedBy(calibration);
  result.calibrationTokens = calibration.tokens();

  if (hasIntegers && options.methods.equalization)
    calibration.states = smoother.smooth(result.model, calibration.states);
  if (uses(Precision::Int4) && options.guarding == quantize::Guarding::Repair)
    raiseSensitive(result.model, calibration, plan);
  result.model =
      compensates ? roundByStage(result.model, calibration, plan) : roundEach(result.model, plan);
  Phase measuring("measure");
  result.divergence =
      divergence(model, measured, result.model, runSamples(result.model, measured.texts).states);
  return result;
}

} // namespace graphkiln::language
