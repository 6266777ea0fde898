#pragma once

#include "quantize/graph/Plan.h"
#include "quantize/weights/WeightStore.h"

namespace graphkiln::quantize {

/// A quantised copy of a float module.
struct Lowered {
  OwnedModule module;
  /// For each planned op that is still there as one op.
  llvm::DenseMap<Operation *, Operation *> copies;
};

/// Carries out a plan. Each subgraph of `module` must have a single caller.
Lowered lower(ModuleOp module, const Plan &plan, const Ranges &ranges, WeightStore &weights,
              const Options &options);

} // namespace graphkiln::quantize
