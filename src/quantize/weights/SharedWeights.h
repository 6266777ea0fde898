#pragma once

// Weights that several ops read, and that would be stored twice if one of them changed them.

#include "quantize/Layer.h"

namespace graphkiln::quantize {

/// Signatures often hold equal copies of their weights. This makes those one in memory, which is
/// how the later steps know that they are shared.
void shareEqualWeights(ModuleOp module);

class WeightReaders {
public:
  explicit WeightReaders(ModuleOp module);

  /// The ops of any function that read the layer's weights, with itself.
  ArrayRef<Operation *> of(const Layer &layer) const;
  bool areShared(const Layer &layer) const { return of(layer).size() > 1; }

private:
  llvm::DenseMap<const char *, SmallVector<Operation *, 1>> readers;
};

} // namespace graphkiln::quantize
