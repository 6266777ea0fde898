#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// The multiply-accumulates of a convolution, a matrix product or a recurrent layer, and 0 for any
/// other op. A dynamic size counts as 1.
int64_t multiplyAccumulates(Operation *op);

/// The shape that a tensor has when the file is loaded: a dynamic size is 1, and an unknown rank 0.
Ints loadedSizes(Value tensor);

/// The bytes of a tensor at run time. A dynamic size counts as 1.
int64_t bytesOf(Value tensor);

/// The ops of `function` that become operators in the file, in their order there.
std::vector<Operation *> operatorsOf(FuncOp function);

} // namespace graphkiln::runtime
