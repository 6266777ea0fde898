#pragma once

#include "data/Arrays.h"
#include "driver/Describe.h"
#include "driver/Source.h"

namespace graphkiln {

struct RunResult {
  llvm::json::Object report;
  SummaryLines summary;
  /// By the keys that they have in a file.
  data::NamedTensors outputs;
};

std::vector<const FlagGroup *> runFlags();

/// Evaluates a model as it is, on the files in `--data`. Writes no file.
RunResult runModel(const Source &source, const Settings &settings);

} // namespace graphkiln
