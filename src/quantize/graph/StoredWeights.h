#pragma once

// Smaller weights for ops whose activations stay float.

#include "builder/Builder.h"
#include "quantize/weights/WeightStore.h"

namespace graphkiln::quantize {

/// The operands that are learned weights, and large enough to be worth storing as integers.
SmallVector<unsigned> weightOperands(Operation *op);

/// Rewrites copies of float ops so that they read their weights in a smaller form.
class WeightPacker {
public:
  WeightPacker(Builder &b, WeightStore &store, const Options &options)
      : b(b), store(store), options(options) {}

  /// `copy` stands for `original`, and the builder is placed before it. Returns what now gives its
  /// first result, if that is no longer `copy`.
  Value pack(Operation *original, Operation *copy, Precision precision);

private:
  void packAsFloat16(Operation *original, Operation *copy);
  void packLayer(const Layer &layer, Operation *copy, Precision precision);
  Value packTable(Operation *original, Operation *copy, Precision precision);
  WeightFormat rowFormat(int64_t rowLength, Precision precision, Operation *reader) const;
  Value constant(const QuantizedWeights &weights) {
    return b.constant(weights.stored, weights.type);
  }

  Builder &b;
  WeightStore &store;
  const Options &options;
  /// By the float constant. Null for one that float16 cannot hold.
  llvm::DenseMap<Value, Value> widened;
};

} // namespace graphkiln::quantize
