#pragma once

#include "data/Metrics.h"
#include "driver/Settings.h"
#include "lite/Ops.h"

namespace graphkiln {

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

const FlagGroup &boundFlags();

/// Those in the flags, or else what suits the least precise type in any of `modules`.
Bounds boundsFor(const Settings &settings, ArrayRef<ModuleOp> modules, bool isDiscrete);

/// To three digits.
std::string formatError(double error);
/// `41.3 dB`.
std::string formatSqnr(double decibels);

} // namespace graphkiln
