#pragma once

#include "data/Metrics.h"

namespace graphkiln::quantize {

/// The power of a tensor and of its error, over several samples; or how many choices went wrong.
class Noise {
public:
  /// Of numbers. A tensor of the wrong shape is all error.
  void add(const Tensor &expected, const Tensor &actual);
  /// Of one sample.
  void add(const data::Energies &energies);
  void addChoices(double wrong, double all);
  /// For choices that are floats: the same sample, for `literalSqnr`.
  void noteValues(const Tensor &expected, const Tensor &actual);

  int64_t samples() const { return count; }
  /// False if the two differed in an infinity or a NaN.
  bool isFinite() const { return std::isfinite(total.noiseEnergy); }
  /// In per cent; nothing unless these are choices.
  std::optional<double> agreement() const;
  /// Error over signal. Choices go wrong in proportion to the amplitude of an error, so that a
  /// tenth of them stands for 20 dB.
  double ratio() const;
  /// Signal over error, in decibels, within `largestSqnr` either way.
  double sqnr() const;
  /// The same, but for choices that of their values, or of right over wrong if those are no floats.
  double literalSqnr() const;
  /// What the SQNR on all such data is unlikely to be below: two standard errors lower.
  double cautiousSqnr() const;

  static constexpr double largestSqnr = 200;

private:
  int64_t count = 0;
  bool isOfChoices = false;
  data::Energies total;
  std::optional<data::Energies> ofValues;
  double signalSquares = 0, errorSquares = 0, products = 0;
};

} // namespace graphkiln::quantize
