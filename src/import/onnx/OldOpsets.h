#pragma once

#include "import/onnx/format/Model.h"

namespace graphkiln::onnx {

/// The oldest opset that the lowerings know.
constexpr int64_t oldestLoweredOpset = 7;

/// Restates a node of an older opset, and its inputs, in that one.
void upgradeNode(Builder &b, NodeDef &node, Values &inputs, int64_t opset);

} // namespace graphkiln::onnx
