#pragma once

#include "driver/Describe.h"
#include "driver/Source.h"

namespace graphkiln {

struct Verdict {
  llvm::json::Object report;
  SummaryLines summary;
  /// The first bound that was missed, as the message of an error; empty if the model matches.
  std::string mismatch;
};

std::vector<const FlagGroup *> verifyFlags();

/// Compares a model's outputs with those of the source in `--against`, or else with the recorded
/// ones in the files in `--data`.
Verdict verifyModel(const Source &model, const Settings &settings);

} // namespace graphkiln
