#pragma once

// The inputs and outputs of the converted model: the graph's own, or where the user cuts it.

#include "import/Ports.h"
#include "import/onnx/format/Model.h"

namespace graphkiln::onnx {

struct InputPort {
  StringRef name;
  /// As the model has it.
  DType type;
  lite::Shape shape;
};

struct OutputPort {
  StringRef name;
  bool isFloat16 = false;
};

struct Interface {
  std::vector<InputPort> inputs;
  std::vector<OutputPort> outputs;
  std::vector<StringRef> outputNames() const;
};

/// The type that the file has for an input or an output. Warns if that is another.
DType portType(StringRef name, DType declared);

/// True for images and volumes under `--channels-last`. A tensor of rank 3 is as often a sequence
/// of vectors.
bool movesChannels(const lite::Shape &shape, const SourceOptions &options);

/// `inferred` gives the type and shape of a tensor that the model does not declare.
Interface interfaceOf(const Graph &graph, const SourceOptions &options,
                      function_ref<InputPort(StringRef name)> inferred);

} // namespace graphkiln::onnx
