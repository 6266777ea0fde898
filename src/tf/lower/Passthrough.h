#pragma once

#include "support/SourceOptions.h"
#include "tf/lower/Step.h"

namespace graphkiln::tf {

inline bool canPassThrough(const SourceOptions &options) {
  return options.allowFlex || options.allowCustomOps;
}

/// Writes a node as a Flex op or a custom op, and refuses it if the options allow neither.
Items passThrough(const Step &step, bool isKnownOp);

} // namespace graphkiln::tf
