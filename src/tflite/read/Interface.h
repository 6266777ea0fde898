#pragma once

#include "import/Ports.h"
#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {

struct Port {
  bool operator==(const Port &other) const { return tensor == other.tensor && key == other.key; }

  int64_t tensor;
  /// Empty outside a signature.
  std::string key;
  /// Of an input.
  lite::Shape shape;
};

/// The part of a subgraph that becomes a function.
struct Interface {
  int64_t subgraph = 0;
  std::string signature;
  std::vector<Port> inputs, outputs;
  /// Whether the ports are not the subgraph's own, so that some of its operators may be left out.
  bool isCut = false;
};

Interface wholeSubgraph(const ModelFile &file, int64_t index);
/// The entry points that the options ask for, by subgraph. A file without signatures gets one.
std::vector<Interface> chooseEntryPoints(const ModelFile &file, const SourceOptions &options);
/// The operators of the subgraph that the interface needs, in order.
std::vector<const schema::Operator *> operatorsOf(const ModelFile &file,
                                                  const Interface &interface);

} // namespace graphkiln::tflite
