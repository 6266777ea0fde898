#pragma once

#include "import/tf/dialect/Graph.h"

namespace graphkiln::tf {

/// If the refused nodes work on text, says where the rest of the model begins. Else empty.
std::string adviceOnText(ArrayRef<Operation *> refused);

} // namespace graphkiln::tf
