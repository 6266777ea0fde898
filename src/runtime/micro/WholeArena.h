#pragma once

// The smallest arena in which Micro's interpreter loads and runs a module.

#include "runtime/MemoryPlan.h"
#include "runtime/micro/KernelRecords.h"

namespace graphkiln::runtime {

struct ArenaNeed {
  /// For the tensors and the scratch buffers.
  int64_t shared = 0;
  /// For the interpreter's records and for state.
  int64_t kept = 0;
  /// Their sum, or what the interpreter needs while it loads the model, if that is more.
  int64_t whole = 0;
};

/// Without a plan, the interpreter's own planner places the tensors.
ArenaNeed arenaNeedOf(ModuleOp module, Word word, const MemoryPlan *plan = nullptr);

/// About what one more such op and its result add to the records on a 32-bit device.
int64_t recordBytesOf(Operation *op);

} // namespace graphkiln::runtime
