#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// The operators of a function, and what each must come after.
struct OpGraph {
  /// Ops of which `keepsOrder` holds stay in their order among themselves.
  OpGraph(FuncOp function, bool (*keepsOrder)(Operation *));

  std::vector<Operation *> ops;
  /// Positions in `ops`, all of them earlier.
  std::vector<SmallVector<unsigned, 2>> predecessors;
};

/// Whether the tensor is the state of a recurrent op.
bool isUpdatedInPlace(Value value);
/// Whether the runtime keeps the op in order with its like when it forms clusters.
bool isOrderedByRuntime(Operation *op);
/// Those, and every other op that may read or change state.
bool touchesState(Operation *op);

/// `order` holds every operator of the function once.
void reorder(FuncOp function, ArrayRef<Operation *> order);

} // namespace graphkiln::runtime
