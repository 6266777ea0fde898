#pragma once

#include "driver/Options.h"
#include "import/Source.h"
#include "report/Describe.h"
#include "support/OutputFile.h"
#include "tflite/Writer.h"

namespace graphkiln {

struct Conversion : Account {
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  OwnedModule module;
  tflite::FileImage image;
  /// Written only when the whole conversion has succeeded.
  SideFiles sideFiles;
};

/// Converts within the current job. No file appears.
Conversion convert(const Source &source, const ConvertOptions &options,
                   quantize::SharedStatistics *statistics = nullptr);

/// Writes the side files, and the model if it has a path.
void save(const Conversion &conversion, const std::optional<std::string> &path);

} // namespace graphkiln
