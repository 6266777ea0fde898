#pragma once

#include "lite/Ops.h"
#include "support/ModelFiles.h"
#include "support/SourceOptions.h"

namespace graphkiln::tflite {

/// Gives each operator one op and folds nothing. Constants share the bytes of the file.
OwnedModule importModel(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                        const SourceOptions &options);

/// The `min_runtime_version` that a file states, if it does.
std::optional<std::string> statedRuntime(const Bytes &content);

} // namespace graphkiln::tflite
