#pragma once

#include "import/SourceOptions.h"
#include "lite/Ops.h"
#include "support/ModelFiles.h"

namespace graphkiln::tf {

/// Lowers a structured graph without control edges, and takes the values of its constants.
OwnedModule lowerToLite(ModuleOp graph, const ModelFiles &files, const SourceOptions &options);

/// False for an op that changes state, and for an unknown one.
bool isEffectFree(StringRef kind);

} // namespace graphkiln::tf
