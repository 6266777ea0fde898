#pragma once

#include "import/FrontEnd.h"
#include "import/tf/read/Importer.h"

namespace graphkiln::tf {

extern const FrontEnd savedModel, graphDef;

/// These give the chosen part of a model in the `tf` dialect: inlined, frozen and pruned.
OwnedModule loadSavedModel(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                           const SourceOptions &options, ImportOptions importOptions);
OwnedModule loadGraphDef(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                         const SourceOptions &options, ImportOptions importOptions);

} // namespace graphkiln::tf
