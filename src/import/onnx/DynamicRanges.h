#pragma once

#include "import/SourceOptions.h"
#include "import/onnx/format/Model.h"

namespace graphkiln::onnx {

/// ONNX Runtime's dynamic quantisation spells a layer out: quantise the input, multiply integers,
/// scale the sums. This makes each a float layer on dequantised weights again, which later becomes
/// one hybrid op. A layer that `options` cut into is left as it is.
void restoreDynamicLayers(Model &model, const SourceOptions &options);

} // namespace graphkiln::onnx
