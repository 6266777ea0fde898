#pragma once

#include "quantize/Layer.h"
#include "quantize/Network.h"
#include "quantize/Options.h"
#include "quantize/weights/Rounding.h"

#include <map>

namespace graphkiln::quantize {

/// The rounded forms of a float module's constants. Each is made once, however many ops share it
/// and however many plans are tried.
class WeightStore {
public:
  /// `examples`, if there are any, guide the rounding.
  WeightStore(ModuleOp module, const Options &options, ArrayRef<Example> examples);

  QuantizedWeights rounded(Value constant, WeightFormat format);
  /// No channel's scale is below its entry in `leastScales`, if that is given.
  QuantizedWeights rounded(const Layer &layer, WeightFormat format,
                           std::vector<double> leastScales = {});

private:
  using Key = std::tuple<const char *, std::vector<int64_t>, WeightFormat>;

  static Key keyOf(const Tensor &weights, WeightFormat format);
  bool canCompensate(const Layer &layer) const;
  Tensor takePatches(const Layer &layer);
  void collectPatchesFrom(const Layer &first);

  ModuleOp module;
  const Options &options;
  Examples examples;
  std::map<Key, QuantizedWeights> made;
  /// How many operands read the bytes of each constant.
  llvm::DenseMap<const char *, int64_t> readers;
  /// Of the layers that come next, as many as fit in a fixed amount of memory.
  llvm::DenseMap<Operation *, Tensor> patches;
};

} // namespace graphkiln::quantize
