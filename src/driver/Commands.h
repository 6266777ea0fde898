#pragma once

// The work of `inspect`, `run` and `verify`.

#include "data/Arrays.h"
#include "driver/Settings.h"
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

struct RunResult : Account {
  /// By the keys that they have in a file.
  data::NamedTensors outputs;
};

std::vector<const FlagGroup *> runFlags();

/// Evaluates a model as it is, on the files in `--data`. Writes no file.
RunResult runModel(const Source &source, const Settings &settings);

struct Verdict : Account {
  /// The first bound that was missed, as the message of an error; empty if the model matches.
  std::string mismatch;
};

std::vector<const FlagGroup *> verifyFlags();

/// Compares a model's outputs with those of the source in `--against`, or else with the recorded
/// ones in the files in `--data`.
Verdict verifyModel(const Source &source, const Settings &settings);

} // namespace graphkiln
