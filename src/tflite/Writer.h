#pragma once

#include "lite/Ops.h"
#include "support/OutputFile.h"

namespace graphkiln::tflite {

/// On the module: the zip archive of labels and other files that follows the model.
constexpr llvm::StringLiteral archiveAttr = "lite.archive";

/// A .tflite file as a list of pieces, which share the module's weights instead of copying them.
struct FileImage {
  std::vector<Bytes> pieces;
  /// The file of `stage`, which has no name yet.
  std::shared_ptr<OutputFile> staged;

  uint64_t size() const;
  /// Writes the file now, and maps it as the one piece. That spares a copy in memory, and the disk
  /// works while the bytes are judged. `save` must get the same path.
  void stage(const std::string &path);
  /// Streams the pieces to a file that appears whole or not at all.
  void save(const std::string &path) const;
  Bytes joined() const;
};

FileImage serialize(ModuleOp module);

} // namespace graphkiln::tflite
