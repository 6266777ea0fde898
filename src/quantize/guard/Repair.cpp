#include "quantize/guard/Repair.h"

#include "lite/Functions.h"
#include "quantize/guard/Guard.h"
#include "support/Job.h"

namespace graphkiln::quantize {
namespace {

/// A repair aims higher than what sets it off, as XNNPACK rounds otherwise than the evaluator.
constexpr double repairMargin = 0.5;
/// A model that measures up is left alone if its standard errors leave no more doubt, in decibels.
constexpr double forgivenDoubt = 0.5;
/// How far above ruin the inputs of `verify` are kept.
constexpr double verifyMargin = 4;
/// With so small a share of the allowed noise, no second opinion is asked for.
constexpr double clearOnSamples = 0.25, clearOnSeeded = 0.02;
constexpr double lenientShortfall = 4;
/// Where the goal is out of reach, a dearer model must have this much less noise.
constexpr double worthwhileGain = 0.8;

/// Choosing among candidates on a few held-out examples favours one that is lucky on them.
size_t secondOpinionSize(ModuleOp module, size_t measured, bool hasBound) {
  constexpr size_t most = 64, enoughInAll = 32, enoughAlone = 20, leastWorthwhile = 16;
  constexpr int64_t elementsRun = 60'000'000;
  size_t affordable = hasBound ? most : affordableExamples(module, elementsRun, 0, most);
  if (measured < enoughAlone)
    return std::max(affordable, enoughInAll - measured);
  return affordable < leastWorthwhile ? 0 : affordable;
}

/// The backward pass holds all tensors of all its examples.
size_t weighingSize(ModuleOp module) {
  constexpr int64_t elementsHeld = 20'000'000, mostElementsHeld = 200'000'000;
  constexpr size_t most = 16;
  return affordableExamples(module, elementsHeld,
                            affordableExamples(module, mostElementsHeld, 1, 2), most);
}

} // namespace

Repair::Repair(const Subject &subject, Meter &meter, Spares given)
    : subject(subject), options(subject.options), meter(meter), spares(std::move(given)) {
  Examples further = spares.ofVerify;
  if (further.empty() && (options.minSqnr || !options.hasBound()))
    further =
        spreadSubset(spares.calibration, secondOpinionSize(subject.module, meter.examples().size(),
                                                           options.hasBound()));
  if (!further.empty())
    secondOpinion.emplace(subject.reference, std::move(further));
}

double Repair::shortfallOf(Candidate &candidate, const Goal &goal) {
  latest = meter.measure(*candidate.lowered.module);
  double shortfall = goal.shortfall(latest);
  if (shortfall <= 1)
    candidate.measurement = latest;
  bool isSeeded = !spares.ofVerify.empty();
  if (!secondOpinion || shortfall > 1 ||
      (!options.hasBound() && shortfall < (isSeeded ? clearOnSeeded : clearOnSamples)))
    return shortfall;
  Goal second{goal.sqnr};
  if (isSeeded && options.precision != Precision::Float16)
    second.sqnr = ruinedSqnr + verifyMargin;
  return std::max(shortfall, second.shortfall(secondOpinion->measure(*candidate.lowered.module)));
}

/// Spares a large model the rest of a measurement that it cannot pass.
std::optional<double> Repair::evidentShortfall(const Candidate &plain, const Goal &goal) {
  constexpr double evidentDecibels = 2.5;
  if (patience() > 0 || meter.examples().size() < 2 * Meter::glancedExamples ||
      lite::entryFunctions(subject.module).size() > 1)
    return std::nullopt;
  latest = meter.glanceAt(*plain.lowered.module);
  const OutputNoise *worst = latest.worstOutput();
  if (!worst || worst->noise().agreement() || worst->noise().sqnr() > *goal.sqnr - evidentDecibels)
    return std::nullopt;
  return goal.shortfall(latest);
}

/// The trials that may be spent on a cheaper model, once one has passed.
int Repair::patience() const {
  constexpr int withBound = 3, most = 2;
  constexpr int64_t elementsRun = 2'000'000;
  return options.hasBound()
             ? withBound
             : static_cast<int>(affordableExamples(subject.module, elementsRun, 0, most));
}

bool Repair::quantizesNothing(const Plan &plan) const {
  return llvm::none_of(llvm::make_second_range(plan), [&](const Choice &choice) {
    return choice.precision < Precision::Float16 || choice.precision == options.precision;
  });
}

Candidate Repair::run() {
  Goal goal = Goal::of(options);
  Candidate best = subject.lower(Wishes());
  Ladder ladder;
  std::optional<Steps> start;
  if (splitsClusters(best.plan, best.lowered, options)) {
    ladder = subject.ladder();
    Tradeoff ofSpeed(ladder, NoiseShares(), options);
    start = ofSpeed.cheapest();
    best = subject.lower(ofSpeed.wishesFor(*start));
    wasSlow = !best.wishes.empty();
  }
  subject.correctBiases(best);
  bool isForgiving =
      !options.hasBound() && !spares.calibration.empty() && options.precision != Precision::Float16;
  Goal ofStart = goal;
  if (isForgiving)
    *ofStart.sqnr -= forgivenDoubt;
  std::optional<double> evident = evidentShortfall(best, ofStart);
  double least = evident ? *evident : shortfallOf(best, ofStart);
  const OutputNoise *worst = latest.worstOutput();
  bool isPoor = isForgiving && worst && worst->noise().sqnr() < *goal.sqnr;
  if (!isPoor && least <= (spares.isLenient ? lenientShortfall : 1))
    return best;
  poorStart = latest;
  best.measurement.reset();
  if (!options.hasBound()) {
    *goal.sqnr += repairMargin;
    least *= std::pow(10, (*goal.sqnr - *ofStart.sqnr) / 10);
  }

  Phase phase("search precisions");
  if (ladder.empty())
    ladder = subject.ladder();
  size_t weighed = weighingSize(subject.module) * lite::entryFunctions(subject.module).size();
  Tradeoff tradeoff(ladder,
                    estimateShares(subject.module, ladder, meter,
                                   spreadSubset(meter.examples(), weighed),
                                   options.methods.biasCorrection && !spares.calibration.empty()),
                    options);
  searchPrecisions(tradeoff, start.value_or(tradeoff.bottom()), least, goal.allowedNoise(),
                   patience(), [&](const Wishes &wishes) {
                     Candidate candidate = subject.lower(wishes);
                     subject.correctBiases(candidate);
                     double shortfall = shortfallOf(candidate, goal);
                     if (shortfall <= 1 || (least > 1 && shortfall < worthwhileGain * least)) {
                       best = std::move(candidate);
                       least = shortfall;
                     }
                     return shortfall;
                   });
  if (options.hasBound() && (least > 1 || quantizesNothing(best.plan)))
    throwError(ErrorKind::Check, describeMissedBound(*poorStart, options));
  return best;
}

} // namespace graphkiln::quantize
