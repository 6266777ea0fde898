#pragma once

#include "import/Source.h"
#include "report/Describe.h"
#include "support/OutputFile.h"

namespace graphkiln {

struct Inspection : Account {
  /// What `--report` asks for, still to be written.
  SideFiles sideFiles;
};

std::vector<const FlagGroup *> inspectFlags();

/// Describes a .tflite file as it is, and any other model as `convert` would write it. With
/// `summaryOnly` the report lacks its long lists.
Inspection inspectModel(const Source &source, const Settings &settings, bool summaryOnly = false);

} // namespace graphkiln
