#pragma once

#include "lite/Ops.h"
#include "support/ModelFiles.h"
#include "support/SourceOptions.h"

namespace graphkiln::tf {

/// These give a module in the `lite` dialect. `mainFile` is binary or text.
OwnedModule importSavedModel(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                             const SourceOptions &options);
OwnedModule importGraphDef(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                           const SourceOptions &options);

} // namespace graphkiln::tf
