#pragma once

// Where the tensors that are not constants live while a function runs.

#include "lite/Ops.h"

namespace graphkiln::runtime {

struct PlannedTensor {
  Value value;
  int64_t offset = 0;
  int64_t bytes = 0;
  /// The positions in `MemoryPlan::steps` of the first and the last op during which it is held.
  int64_t firstStep = 0, lastStep = 0;
};

struct MemoryPlan {
  /// The operators of the function, in order.
  std::vector<Operation *> steps;
  /// Two that are held at once overlap only where an op may write over its operand.
  std::vector<PlannedTensor> tensors;
  /// Those of the functions that it calls, each with the steps of the calling op.
  std::vector<PlannedTensor> calleeTensors;
  /// With room for the scratch buffers of Micro's reference kernels.
  int64_t arenaBytes = 0;
};

/// Plans the ops in their present order. A dynamic size counts as 1.
MemoryPlan planMemory(FuncOp function, const mlir::SymbolTable &symbols);

} // namespace graphkiln::runtime
