#include "quantize/guard/Goal.h"

namespace graphkiln::quantize {

Goal Goal::of(const Options &options) {
  if (options.hasBound())
    return {options.minSqnr, options.maxDrop};
  constexpr int64_t chanceLabels = 2;
  return {options.precision == Precision::Float16 ? ruinedHalfSqnr : poorSqnr, poorDrop,
          chanceLabels};
}

bool Goal::keepsAccuracy(const Measurement &measurement) const {
  const std::optional<Accuracy> &accuracy = measurement.accuracy;
  require(accuracy || !drop || forgivenLabels > 0,
          "--max-drop needs labels\nput them in the evaluation data's array 'y'");
  if (!drop || !accuracy)
    return true;
  constexpr double roundingSlack = 1e-9;
  double forgiven =
      100 * static_cast<double>(forgivenLabels) / static_cast<double>(accuracy->labels);
  return accuracy->ofFloat - accuracy->ofQuantized <= std::max(*drop, forgiven) + roundingSlack;
}

double Goal::shortfall(const Measurement &measurement) const {
  double most = 0;
  for (const OutputNoise &output : measurement.outputs)
    for (const PartNoise &part : output.parts)
      if (!part.noise.isFinite() || (sqnr && output.isJudged))
        most = std::max(most, std::pow(10, -part.noise.cautiousSqnr() / 10) / allowedNoise());
  if (keepsAccuracy(measurement))
    return most;
  // Labels go wrong in proportion to the amplitude of the error, at best.
  constexpr double leastFactor = 1.5, mostFactor = 5;
  double lost = measurement.accuracy->ofFloat - measurement.accuracy->ofQuantized;
  return std::max(most, std::pow(std::clamp(lost / *drop, leastFactor, mostFactor), 2));
}

} // namespace graphkiln::quantize
