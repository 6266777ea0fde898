// The call into a source's front end.

#include "driver/Source.h"

#include "driver/Plugins.h"
#include "import/onnx/Import.h"
#include "import/tf/Import.h"
#include "support/Job.h"
#include "tflite/Reader.h"

namespace graphkiln {
namespace {

/// A flag that a format cannot honour is refused, not ignored.
void checkApplies(const SourceOptions &options, SourceFormat format) {
  auto only = [](bool isGiven, bool applies, StringRef flag, StringRef where) {
    if (isGiven && !applies)
      usageError("--", flag, " applies only to ", where);
  };
  only(options.tags.has_value(), format == SourceFormat::SavedModel, "tags", "a SavedModel");
  only(!options.dims.empty(), format == SourceFormat::Onnx, "dim", "an ONNX model");
  only(options.channelsLast, format == SourceFormat::Onnx, "channels-last", "an ONNX model");
  if (format == SourceFormat::GraphDef || format == SourceFormat::Onnx)
    for (const std::string &signature : options.signatures)
      require(signature == "serving_default", "there is no signature ", quote(signature),
              "; the model has 'serving_default'");
}

} // namespace

OwnedModule importSource(MLIRContext &context, const Source &source, const SourceOptions &options) {
  Phase phase("import");
  checkApplies(options, source.format);
  llvm::for_each(options.plugins, loadPlugin);
  switch (source.format) {
  case SourceFormat::SavedModel:
    return tf::importSavedModel(context, *source.files, source.mainFile, options);
  case SourceFormat::GraphDef:
    return tf::importGraphDef(context, *source.files, source.mainFile, options);
  case SourceFormat::Onnx:
    return onnx::importModel(context, *source.files, source.mainFile, options);
  case SourceFormat::Tflite:
    return tflite::importModel(context, *source.files, source.mainFile, options);
  }
  llvm_unreachable("every format has a front end");
}

} // namespace graphkiln
