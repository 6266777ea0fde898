#pragma once

#include "data/Arrays.h"
#include "import/Source.h"
#include "report/Describe.h"

namespace graphkiln {

struct RunResult : Account {
  /// By the keys that they have in a file.
  data::NamedTensors outputs;
};

std::vector<const FlagGroup *> runFlags();

/// Evaluates a model as it is, on the files in `--data`. Writes no file.
RunResult runModel(const Source &source, const Settings &settings);

} // namespace graphkiln
