#pragma once

#include "quantize/graph/Lowering.h"
#include "quantize/guard/Noise.h"

namespace graphkiln::quantize {

struct LayerError {
  /// In the op's first result, with everything before it quantised too.
  Noise accumulated;
  /// The same when the op is given the float network's operands.
  Noise own;
};

/// By the ops of the float module. In a loop, the last step is what is compared.
llvm::DenseMap<Operation *, LayerError> measureLayers(ModuleOp module, const Lowered &lowered,
                                                      const Ranges &ranges,
                                                      ArrayRef<Example> examples);

} // namespace graphkiln::quantize
