#pragma once

#include "lite/Ops.h"

namespace graphkiln {

/// Rewrites the ops whose types, ranks or operands LiteRT's kernels do not take, without changing
/// any result, and refuses all that remain at once. The ops of a .tflite source stay as they are.
void legalize(ModuleOp module);

} // namespace graphkiln
