#pragma once

#include "quantize/Options.h"
#include "quantize/guard/Meter.h"

namespace graphkiln::quantize {

// What holds without a bound. `verify` has the same floors by default.

/// An error of a tenth of the signal's amplitude.
constexpr double poorSqnr = 20;
/// In points of top-1 accuracy.
constexpr double poorDrop = 2;
constexpr double ruinedSqnr = 10, ruinedHalfSqnr = 30;
constexpr double ruinedAgreement = 80;

inline bool isRuined(const Noise &noise) {
  return noise.agreement() ? *noise.agreement() < ruinedAgreement : noise.sqnr() < ruinedSqnr;
}

/// What a measurement has to show.
struct Goal {
  /// The user's bounds, or else the defaults.
  static Goal of(const Options &options);

  /// The noise over what is allowed, where that is most. Up to 1, the goal is met.
  double shortfall(const Measurement &measurement) const;
  bool keepsAccuracy(const Measurement &measurement) const;
  /// Error over signal.
  double allowedNoise() const { return std::pow(10, -sqnr.value_or(poorSqnr) / 10); }

  std::optional<double> sqnr, drop;
  /// So many more wrong labels are put down to chance.
  int64_t forgivenLabels = 0;
};

} // namespace graphkiln::quantize
