#pragma once

#include "import/FrontEnd.h"

namespace graphkiln::tflite {

/// Gives each operator one op and folds nothing. Constants share the bytes of the file.
extern const FrontEnd frontEnd;

/// Gives the ops of an imported module the versions that its file states, in place of the lowest
/// that they need.
void restoreStatedVersions(ModuleOp module);

/// What a file holds besides its graphs.
struct Attachments {
  struct Entry {
    std::string name;
    uint64_t bytes = 0;
    /// Empty for a file that is compressed.
    Bytes content;
  };
  std::vector<Entry> metadata;
  /// The members of the archive that follows the model.
  std::vector<Entry> files;
  /// The metadata `min_runtime_version`.
  std::optional<std::string> statedRuntime;
};
Attachments attachmentsOf(const Bytes &content);

/// Where a file keeps an entry function. Ports are numbers of tensors, in the function's order.
struct EntryPoint {
  std::string signature;
  int64_t subgraph;
  Ints inputs, outputs;
  SmallVector<DType> outputTypes;
};

std::vector<EntryPoint> entryPointsOf(const Bytes &content);

} // namespace graphkiln::tflite
