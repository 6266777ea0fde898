#pragma once

#include "support/Tensor.h"

#include <cmath>

namespace graphkiln::data {

/// The sums of squares behind an SQNR. Equal infinities agree, and so do two NaNs; any other pair
/// with a non-finite number is an infinite error.
struct Energies {
  /// Returns the size of the error.
  double addPair(double actual, double expected) {
    double error = std::abs(actual - expected);
    if (!std::isfinite(error)) [[unlikely]]
      error = actual == expected || (std::isnan(actual) && std::isnan(expected)) ? 0 : HUGE_VAL;
    signalEnergy += std::isfinite(expected) ? expected * expected : 0;
    noiseEnergy += error * error;
    return error;
  }

  /// Signal over noise in decibels; infinite when there is no error.
  double sqnr() const;

  double signalEnergy = 0;
  double noiseEnergy = 0;
};

/// How far tensors lie from their references, summed over any number of pairs.
struct Deviation : Energies {
  /// Refuses different shapes. Types may differ; unequal strings count as an infinite error.
  void add(const Tensor &actual, const Tensor &expected);
  void merge(const Deviation &other);

  /// Whether no error is above `tolerance` times the reference's largest magnitude.
  bool isWithin(double tolerance) const;

  double largestError = 0;
  /// Of the reference's finite elements.
  double largestMagnitude = 0;
  int64_t elements = 0;
  int64_t equalElements = 0;
  int64_t rows = 0;
  /// Those whose largest element is at the same place. A tie in the reference agrees with either.
  int64_t agreeingRows = 0;
};

Deviation deviationOf(const Tensor &actual, const Tensor &expected);

/// The position of the first largest element in each row along the last axis.
std::vector<int64_t> top1(const Tensor &scores);

} // namespace graphkiln::data
