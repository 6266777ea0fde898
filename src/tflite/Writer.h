#pragma once

#include "lite/Ops.h"

namespace graphkiln::tflite {

/// On the module: the zip archive of labels and other files that follows the model.
constexpr llvm::StringLiteral archiveAttr = "lite.archive";

/// A .tflite file as a list of pieces, which share the module's weights instead of copying them.
struct FileImage {
  std::vector<Bytes> pieces;

  uint64_t size() const;
  /// Streams the pieces to a file that appears whole or not at all.
  void save(const std::string &path) const;
  Bytes joined() const;
};

FileImage serialize(ModuleOp module);

} // namespace graphkiln::tflite
