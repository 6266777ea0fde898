#pragma once

#include "runtime/Target.h"

namespace graphkiln::runtime {

struct FitOptions {
  /// Also rewrite ops that only a delegate declines.
  bool forDelegate = true;
  /// May store decoded weights, and widen weights and biases, where the op cannot run otherwise.
  bool mayChangeWeights = true;
  /// May run a quantised op in float, where it cannot run otherwise.
  bool mayUseFloat = true;
};

/// Replaces each op that meets an obstacle on `target` by ops that meet none, or a lesser one.
void fitToTarget(ModuleOp module, const Target &target, const FitOptions &options);

/// Whether fitting may move a quantised op to floats, which round otherwise.
bool mayChangeRounding(ModuleOp module, const Target &target);

/// Refuses, all at once, the ops that the target's runtime cannot run.
void refuseUnloadable(ModuleOp module, const Target &target);

} // namespace graphkiln::runtime
