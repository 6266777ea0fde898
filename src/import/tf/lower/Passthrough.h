#pragma once

#include "import/SourceOptions.h"
#include "import/tf/lower/Step.h"

namespace graphkiln::tf {

/// Whether the options or a plugin let an op of this kind be written as it is.
bool canPassThrough(const SourceOptions &options, StringRef kind);

/// Writes a node as a Flex op or a custom op, and refuses it if neither is allowed.
Items passThrough(const Step &step);

} // namespace graphkiln::tf
