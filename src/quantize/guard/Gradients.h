#pragma once

#include "lite/Values.h"

namespace graphkiln::quantize {

/// One run of a float op, and the gradient of some number with respect to each of its results.
struct Backward {
  Operation *op;
  ArrayRef<Tensor> inputs, outputs;
  /// Absent for a result that nothing depends on.
  ArrayRef<Tensor> gradients;
};

/// The gradient with respect to each computed float32 operand, and absent tensors for the others.
/// Empty for an op that has no rule.
SmallVector<Tensor> operandGradients(const Backward &run);

/// Of two float32 tensors of one size.
Tensor summed(const Tensor &a, const Tensor &b);

} // namespace graphkiln::quantize
