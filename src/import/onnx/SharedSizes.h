#pragma once

// Exporters give one name to axes that may have different lengths, and ONNX Runtime lets them. So a
// name makes two axes of the inputs one size only if the graph also ties them together.

#include "import/onnx/Interface.h"

#include "lite/Ops.h"

namespace graphkiln::onnx {

/// Lowers with a size for each axis, and again if that shows that some can share one.
OwnedModule lowerWithSharedSizes(const Interface &declared,
                                 function_ref<OwnedModule(const Interface &)> lower);

} // namespace graphkiln::onnx
