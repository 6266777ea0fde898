#pragma once

#include "lite/Ops.h"
#include "support/ModelFiles.h"
#include "support/SourceOptions.h"

namespace graphkiln::onnx {

/// Reads an ONNX model and lowers it to one entry function, `serving_default`.
OwnedModule importModel(MLIRContext &context, const ModelFiles &files, StringRef mainFile,
                        const SourceOptions &options);

/// Each op that has a lowering, with its limits, in Markdown.
std::string supportedOpsTable();

} // namespace graphkiln::onnx
