#pragma once

#include "lite/Ops.h"

#include "llvm/ADT/DenseSet.h"

namespace graphkiln::quantize {

/// The floats that say where something is, rather than how much. Rounding one picks another
/// element, and those that come from open sizes outgrow any calibrated range.
struct Positions {
  explicit Positions(ModuleOp module);

  /// The tensors from which an index or a size is computed, back to the last layer.
  llvm::DenseSet<Value> sources;
  /// The ops that compute those, and the ops that compute with them or with sizes and indices.
  llvm::DenseSet<Operation *> ops;
};

} // namespace graphkiln::quantize
