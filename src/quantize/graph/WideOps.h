#pragma once

// The parts of a transformer that 8 bits would ruin, and that hold few of its multiplications.

#include "quantize/Grid.h"

#include "llvm/ADT/DenseSet.h"

namespace graphkiln::quantize {

/// Whether the op takes the root of the mean square of each row, as in a layer or RMS norm.
bool isRowNormRoot(Operation *op);

/// The ops between layers that are joined to such a norm or to attention: the residual sums, the
/// norms, the embeddings, and attention with its masks. Also the activations inside the
/// feed-forward blocks between those, and a GELU in the stem before them.
llvm::DenseSet<Operation *> findWideOps(ModuleOp module);

} // namespace graphkiln::quantize
