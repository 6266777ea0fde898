#pragma once

#include "driver/Describe.h"
#include "driver/Source.h"

namespace graphkiln {

struct Inspection {
  llvm::json::Object report;
  SummaryLines summary;
  /// The paths and contents of the files that `--report` asks for, still to be written.
  std::vector<std::pair<std::string, std::string>> sideFiles;
};

std::vector<const FlagGroup *> inspectFlags();

/// Describes a .tflite file as it is, and any other model as `convert` would write it. With
/// `summaryOnly` the report lacks its long lists.
Inspection inspectModel(const Source &source, const Settings &settings, bool summaryOnly = false);

} // namespace graphkiln
