#pragma once

// The parts of transformers and detectors that 8 bits would ruin, and that hold few of their
// multiplications.

#include "quantize/Grid.h"

#include "llvm/ADT/DenseMap.h"

namespace graphkiln::quantize {

/// Whether the op takes the root of the mean square of each row, as in a layer or RMS norm.
bool isRowNormRoot(Operation *op);

/// Each with the reason.
using WideOps = llvm::DenseMap<Operation *, const char *>;

/// The ops between layers that are joined to such a norm or to attention: the residual sums, the
/// norms, the embeddings, and attention with its masks. Also the activations inside the
/// feed-forward blocks between those, and a GELU in the stem before them. In a detector, the ops
/// around non-maximum suppression, where rounded scores would tie and rounded boxes move.
WideOps findWideOps(ModuleOp module);

} // namespace graphkiln::quantize
