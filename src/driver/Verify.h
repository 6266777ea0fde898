#pragma once

#include "import/Source.h"
#include "report/Describe.h"

namespace graphkiln {

struct Verdict : Account {
  /// The first bound that was missed, as the message of an error; empty if the model matches.
  std::string mismatch;
};

std::vector<const FlagGroup *> verifyFlags();

/// Compares a model's outputs with those of the source in `--against`, or else with the recorded
/// ones in the files in `--data`.
Verdict verifyModel(const Source &source, const Settings &settings);

} // namespace graphkiln
