#pragma once

#include "import/tf/format/MetaGraph.h"
#include "support/OutputFile.h"

#include "lite/Ops.h"

namespace graphkiln::tf {

struct ExportedGraph {
  std::vector<Port> inputs, outputs;
  /// The node to run once before any other. Empty if there is no state to set up.
  std::string initializer;
  int64_t nodeCount = 0;
  int64_t functionCount = 0;
  uint64_t byteCount = 0;
};

/// Writes a loaded graph, which has one entry function and keeps its ports, as a binary GraphDef.
ExportedGraph exportGraphDef(ModuleOp graph, OutputFile &file);

} // namespace graphkiln::tf
