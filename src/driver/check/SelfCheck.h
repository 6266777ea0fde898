#pragma once

// Compares two forms of a model on made-up inputs.

#include "lite/Ops.h"

namespace graphkiln {

constexpr const char *tooCostlyToCheck = "it would slow the conversion; --verify asks for it";

struct CheckResult {
  /// Why nothing was shown either way; empty if the two agree.
  std::string whyNot;
  /// As a share of the output's largest magnitude.
  double largestError = 0;
};

/// Throws a `Check` error if `result` differs from `reference` on several inputs, and by more than
/// rounding explains. With `staysCheap` it gives up on a run that turns out to be long.
CheckResult checkAgainst(ModuleOp result, ModuleOp reference, bool staysCheap);

} // namespace graphkiln
