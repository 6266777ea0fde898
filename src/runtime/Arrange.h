#pragma once

// The steps of a conversion that make a module run on its target.

#include "runtime/Partitions.h"
#include "runtime/Target.h"

namespace graphkiln::runtime {

/// The quantiser must find ranges for the ops that an op is spelled out in.
void fitBeforeQuantizing(ModuleOp module, const Target &target);

/// Rewrites the ops that meet an obstacle, and refuses those that cannot run.
void fitOrRefuse(ModuleOp module, const Target &target, bool optimizes, bool integerOnly);

/// The last change of a module for the CPU or the GPU.
Partitions arrangeForDelegate(ModuleOp module, const Target &target, bool optimizes);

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
