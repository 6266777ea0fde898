#pragma once

#include "driver/Source.h"

namespace graphkiln {

/// A function of the reference, and the positions there of the model's inputs and outputs.
struct Counterpart {
  FuncOp function;
  SmallVector<unsigned> inputs, outputs;
};

/// Signatures and their ports are matched by name, or by position where no name is shared.
Counterpart counterpartIn(ModuleOp reference, FuncOp function);

/// Imports the source that `model` was made from. Where the flags do not say which part of it was
/// taken, the inputs and outputs of `model` do.
OwnedModule importReference(const Source &source, const SourceOptions &options, ModuleOp model);

} // namespace graphkiln
