#pragma once

#include "quantize/guard/Goal.h"
#include "quantize/guard/Search.h"

namespace graphkiln::quantize {

/// A quantised model, and how it came about.
struct Candidate {
  Wishes wishes;
  Plan plan;
  Lowered lowered;
  /// Set if it meets its goal.
  std::optional<Measurement> measurement;
};

/// Measures a plain model, and raises its layers until it meets the goal.
class Repair {
public:
  /// `reference` is what `meter` compares with, and `module` its equal that is quantised.
  struct Subject {
    ModuleOp reference, module;
    const Options &options;
    function_ref<Candidate(const Wishes &)> lower;
    function_ref<void(const Candidate &)> correctBiases;
    function_ref<Ladder()> ladder;
  };
  /// What is run besides the examples of `meter`.
  struct Spares {
    Examples calibration;
    /// These are seeded, and need only stay clear of ruin.
    Examples ofVerify;
    /// Ranges of real inputs suit seeded ones less well, so only a clear fault counts.
    bool isLenient = false;
  };

  Repair(const Subject &subject, Meter &meter, Spares spares);

  /// Throws a `Check` error if a bound cannot be met. Without one, it gives the best there is.
  Candidate run();

  /// Of the plain model, if that had to be repaired.
  std::optional<Measurement> poorStart;
  /// Whether ops were raised because the plain model would have been slow.
  bool wasSlow = false;

private:
  double shortfallOf(Candidate &candidate, const Goal &goal);
  std::optional<double> evidentShortfall(const Candidate &plain, const Goal &goal);
  int patience() const;
  bool quantizesNothing(const Plan &plan) const;

  const Subject &subject;
  const Options &options;
  Meter &meter;
  Spares spares;
  std::optional<Meter> secondOpinion;
  Measurement latest;
};

} // namespace graphkiln::quantize
