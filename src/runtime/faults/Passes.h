#pragma once

// The passes that cure what runtimes get wrong.

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Clamps the input of each QUANTIZE that the graph lets grow until the kernel wraps.
extern const Pass saturateQuantize;

extern const Pass chunkLoops;

/// Lets the model run when a size turns out to be 0. The optimiser would undo some of its forms.
extern const Pass guardEmptyTensors;

/// Copies the tensors that XNNPACK would spoil as it simplifies its graph. Run it after the last
/// rewrite, since any of them can make such a tensor, or take the copy away.
extern const Pass guardXnnpackFolding;

/// Copies a tensor where the runtime would overwrite it although another op still reads it. Run it
/// after the last rewrite, since any of them can make such a tensor, or take the copy away.
extern const Pass protectSharedTensors;

/// Adds ops whose results nothing reads, so dead code must not be removed afterwards.
extern const Pass deferSubgraphs;

template <void (*Body)(FuncOp)> void onEachFunction(ModuleOp module) {
  llvm::for_each(module.getOps<FuncOp>(), Body);
}

} // namespace graphkiln::runtime
