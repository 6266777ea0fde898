#pragma once

#include "lite/Ops.h"
#include "support/ModelFiles.h"
#include "support/SourceOptions.h"

namespace graphkiln::tf {

/// Lowers a structured graph without control edges, and takes the values of its constants.
OwnedModule lowerToLite(ModuleOp graph, const ModelFiles &files, const SourceOptions &options);

/// False for an op that changes state, and for an unknown one.
bool isEffectFree(StringRef kind);

/// Each supported op and its limits, as a Markdown table.
std::string supportedOpsTable();

} // namespace graphkiln::tf
