#pragma once

// Compares two forms of a model on made-up inputs.

#include "check/Runner.h"
#include "quantize/Network.h"

namespace graphkiln::check {

constexpr const char *tooCostlyToCheck = "it would slow the conversion; --verify asks for it";

struct Outcome {
  /// Why nothing was shown either way; empty if the two agree.
  std::string whyNot;
  /// As a share of the output's largest magnitude.
  double largestError = 0;
};

/// Throws a `Check` error if a judge's outputs differ from those of `reference` on several inputs,
/// and by more than rounding explains. Open sizes get several values, and a few of `samples` are
/// run too. With `staysAffordable` it gives up on a run that turns out to be long.
Outcome compare(Judges &judges, ModuleOp reference, bool staysAffordable,
                ArrayRef<quantize::Example> samples = {});

/// For a file that cannot be compared: throws a `Check` error if LiteRT does not even load it.
void requireLoadable(Judges &judges);

} // namespace graphkiln::check
