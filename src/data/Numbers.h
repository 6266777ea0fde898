#pragma once

// Between the tensors that a model stores and the numbers that they stand for.

#include "lite/Ops.h"

namespace graphkiln::data {

/// `array` as a tensor of `type` stores it. Floats are quantised for a quantised type; any other
/// conversion that would change a value by more than rounding a float is refused.
Tensor storedValues(const Tensor &array, Type type);
/// In float32 if `type` is quantised, and else unchanged.
Tensor realValues(const Tensor &stored, Type type);
/// What a tensor of type `from` makes of `array`, in a tensor of type `to`.
Tensor retyped(const Tensor &array, Type from, Type to);

/// The same for the inputs or the outputs of a call.
std::vector<Tensor> realValues(std::vector<Tensor> stored, mlir::TypeRange types);
std::vector<Tensor> retyped(std::vector<Tensor> inputs, FuncOp from, FuncOp to);

} // namespace graphkiln::data
