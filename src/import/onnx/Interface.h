#pragma once

// The inputs and outputs of the converted model: the graph's own, or where the user cuts it.

#include "import/Ports.h"
#include "import/TensorPorts.h"
#include "import/onnx/format/Model.h"

namespace graphkiln::onnx {

using importer::InputPort;
using importer::OutputPort;

struct Interface {
  std::vector<InputPort> inputs;
  std::vector<OutputPort> outputs;
  std::vector<StringRef> outputNames() const;
};

/// `inferred` gives the type and shape of a tensor that the model does not declare.
Interface interfaceOf(const Graph &graph, const SourceOptions &options,
                      function_ref<InputPort(StringRef name)> inferred);

} // namespace graphkiln::onnx
