#pragma once

#include "data/Metrics.h"

namespace graphkiln::quantize {

/// The power of a tensor and of its error, over several samples.
class Noise {
public:
  /// Anything but floats is either right or wrong: each element then has a power of 1, and so has
  /// each wrong one's error. A tensor of the wrong shape is all error.
  void add(const Tensor &expected, const Tensor &actual);

  int64_t samples() const { return count; }
  /// False if the two differed in an infinity or a NaN.
  bool isFinite() const { return std::isfinite(total.noiseEnergy); }
  /// Error over signal.
  double ratio() const;
  /// Signal over error, in decibels, within `largestSqnr` either way.
  double sqnr() const;
  /// What the SQNR on all such data is unlikely to be below: two standard errors lower.
  double cautiousSqnr() const;

  static constexpr double largestSqnr = 200;

private:
  int64_t count = 0;
  data::Energies total;
  double signalSquares = 0, errorSquares = 0, products = 0;
};

} // namespace graphkiln::quantize
