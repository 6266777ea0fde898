#pragma once

// A loop that carries states and stacks its outputs. `chunk-loops` later keeps its time linear.

#include "builder/Builder.h"

namespace graphkiln {

/// A longer loop stays a loop, whatever the user asks.
constexpr int64_t mostUnrolledSteps = 10'000;

struct StepResult {
  /// What the next step starts from.
  Values states;
  /// These are stacked along a new first axis.
  Values outputs = {};
  /// A bool scalar, or null to go on.
  Value keepGoing = {};
};

struct StepLimits {
  /// An int32 scalar that is not negative, or null for no limit.
  Value count;
  /// A bool scalar that says whether to start at all, or null.
  Value keepGoing = {};
  /// Asks for the steps one after another, if their number is known.
  bool unroll = false;
};

/// `index` is an int32 scalar. It is called several times, so it must have no other effect.
using Step = function_ref<StepResult(Builder &b, Value index, ArrayRef<Value> states)>;

/// Gives the last states and the stacked outputs. States that are not tensors exist only while
/// lowering, so a loop over them is unrolled or refused.
StepResult runSteps(Builder &b, const StepLimits &limits, ArrayRef<Value> initial, Step step);

} // namespace graphkiln
