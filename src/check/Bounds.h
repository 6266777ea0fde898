#pragma once

#include "data/Metrics.h"
#include "lite/Ops.h"

namespace graphkiln::check {

/// What an output must meet to count as matching.
struct Bounds {
  /// The largest error, as a share of the reference's largest magnitude.
  std::optional<double> tolerance;
  std::optional<double> minSqnr;
  /// Top-1 agreement in per cent.
  std::optional<double> minTop1;

  /// For real numbers.
  bool allowsError(const data::Deviation &deviation) const;
  /// What was missed; empty if nothing was.
  std::string miss(const data::Deviation &deviation, bool isDiscrete) const;
};

/// In per cent. An output of integers, booleans or strings is a choice already, so each of its
/// elements counts.
std::optional<double> agreementOf(const data::Deviation &deviation, bool isDiscrete);

enum class Coarseness : uint8_t { Float, Half, Quantized };

/// That of the least precise type in any of `modules`.
Coarseness coarsenessOf(ArrayRef<ModuleOp> modules);

/// Those that are given, or else what suits the coarseness of `modules`.
Bounds boundsFor(Bounds given, ArrayRef<ModuleOp> modules, bool isDiscrete);

/// To three digits.
std::string formatError(double error);
/// `41.3 dB`.
std::string formatSqnr(double decibels);

} // namespace graphkiln::check
