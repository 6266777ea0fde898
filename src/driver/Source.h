#pragma once

#include "driver/Settings.h"
#include "lite/Ops.h"
#include "support/ModelFiles.h"
#include "support/SourceOptions.h"

namespace graphkiln {

enum class SourceFormat : uint8_t { SavedModel, GraphDef, Onnx, Tflite };

/// `saved_model`, `graph_def`, `onnx` or `tflite`.
StringRef nameOf(SourceFormat format);

/// A model whose format has been recognised by its content.
struct Source {
  std::shared_ptr<const ModelFiles> files;
  /// The model's own file among `files`.
  std::string mainFile;
  SourceFormat format;
  /// The file or folder that was opened, which may be an archive. Empty for a model in memory.
  std::string path;
};

/// A model file, an archive, a SavedModel folder, or a folder of numbered versions of one.
Source openSource(const std::string &path);
/// A model file or an archive, held in memory.
Source openSource(Bytes content);
/// The one model among files that are held in memory, by their paths.
Source openSource(const std::map<std::string, Bytes> &files);

/// The model in the `lite` dialect, not yet optimised.
OwnedModule importSource(MLIRContext &context, const Source &source, const SourceOptions &options);

} // namespace graphkiln
