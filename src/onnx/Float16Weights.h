#pragma once

#include "lite/Ops.h"

namespace graphkiln::onnx {

/// Lowering widens every weight, so that folding sees plain constants. This stores the filters and
/// tables that lose nothing by it as float16 again, behind `lite.dequantize`.
void restoreFloat16Weights(ModuleOp module);

} // namespace graphkiln::onnx
