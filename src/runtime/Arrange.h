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

} // namespace graphkiln::runtime
