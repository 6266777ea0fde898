#pragma once

#include "import/SourceOptions.h"
#include "import/tf/read/Importer.h"
#include "support/ModelFiles.h"

namespace graphkiln::tf {

/// These give the chosen part of a model in the `tf` dialect: inlined, frozen and pruned.
OwnedModule loadSavedModel(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                           const SourceOptions &options, ImportOptions importOptions);
OwnedModule loadGraphDef(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                         const SourceOptions &options, ImportOptions importOptions);

} // namespace graphkiln::tf
