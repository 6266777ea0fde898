#pragma once

#include "runtime/Target.h"
#include "support/OutputFile.h"

#include "llvm/Support/JSON.h"

namespace graphkiln {

/// A page for each path that ends in .html, and JSON for any other. `printed` is what a command
/// prints as JSON; the layers, their partitions and the memory plan are added to it.
SideFiles renderReports(ArrayRef<std::string> paths, ModuleOp module, runtime::Device device,
                        const llvm::json::Object &printed);

} // namespace graphkiln
