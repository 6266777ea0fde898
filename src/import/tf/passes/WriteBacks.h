#pragma once

#include "import/tf/dialect/Graph.h"

namespace graphkiln::tf {

/// Keras on JAX hands all its state through the program, and assigns all that comes out, such as
/// the statistics of a batch norm, although inference changes none of it.
class WriteBacks {
public:
  /// The handle of the variable whose value an AssignVariableOp stores as it was read, or null.
  Value sourceOf(Operation *assignment);

private:
  /// Null unless the node gives one of its inputs as this output.
  Value inputBehind(mlir::OpResult output);

  llvm::DenseMap<Operation *, SmallVector<int64_t>> passedOn;
};

} // namespace graphkiln::tf
