#pragma once

#include "lite/Ops.h"

namespace graphkiln::check {

/// A function of the reference, and the positions there of the model's inputs and outputs.
struct Counterpart {
  FuncOp function;
  SmallVector<unsigned> inputs, outputs;
};

/// Signatures and their ports are matched by name, or by position where no name is shared.
Counterpart counterpartIn(ModuleOp reference, FuncOp function);

} // namespace graphkiln::check
