#pragma once

// Which part of a graph the user asked for.

#include "import/Ports.h"
#include "import/tf/read/Importer.h"

namespace graphkiln::tf {

using graphkiln::importer::chooseSignatures;
using graphkiln::importer::defaultSignature;

/// By the names of tensors. The outputs are by default the nodes that nothing reads.
Slice selectTensors(Importer &importer, const SourceOptions &options);
/// By signatures and their keys, unless the options name other tensors of the graph.
std::vector<Slice> selectSignatures(Importer &importer, const MetaGraph &meta,
                                    const SourceOptions &options);
/// The nodes that fill the tables of a GraphDef.
std::vector<std::string> tableInitializersOf(const GraphFile &graph);

/// TensorFlow 2 sorts a signature's inputs by name, and wraps the user's function in one that calls
/// it with them in their real order. This restores that order, before inlining.
void orderInputsAsCalled(ModuleOp module);

} // namespace graphkiln::tf
