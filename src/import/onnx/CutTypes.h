#pragma once

#include "import/onnx/format/Model.h"
#include "support/DType.h"

namespace graphkiln::onnx {

/// The type that the nodes which read a tensor require of it, if they tell.
std::optional<DType> typeRequiredOf(const Graph &graph, StringRef tensor);

} // namespace graphkiln::onnx
