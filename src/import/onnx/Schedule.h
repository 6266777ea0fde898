#pragma once

#include "import/onnx/format/Model.h"

namespace graphkiln::onnx {

/// The nodes that `outputs` need, each after those that it reads from. Tensors for which `isGiven`
/// holds need no node. The file's order is kept where it allows that. Refuses a cycle, and a
/// tensor that two nodes write.
std::vector<const NodeDef *> schedule(const Graph &graph, ArrayRef<StringRef> outputs,
                                      function_ref<bool(StringRef)> isGiven);

/// Its inputs, then what its graphs capture.
inline auto namesReadBy(const NodeDef &node) {
  return llvm::concat<const StringRef>(node.inputs, node.captures);
}

} // namespace graphkiln::onnx
