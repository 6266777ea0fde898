#pragma once

// Ops without a lowering, which a plugin defines or `--allow-custom-ops` lets through.

#include "import/onnx/Lowering.h"

namespace graphkiln::onnx {

/// A custom op named as the node's op, with its attributes as a FlexBuffer map. Without a plugin,
/// the types of its results are those that the model declares.
Values passThrough(const NodeDef &def, const Node &node, Builder &b);

} // namespace graphkiln::onnx
