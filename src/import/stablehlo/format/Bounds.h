#pragma once

#include "support/Text.h"

#include <vector>

namespace graphkiln::stablehlo {

constexpr llvm::StringLiteral bytecodeMark = "ML\xefR";

/// MLIR's reader trusts the counts and indices in a file, so they are checked before it sees them.
/// Afterwards each region has at most one block, and each value is defined before it is used.
/// Gives the names of the ops.
std::vector<std::string> checkBounds(StringRef bytecode);

} // namespace graphkiln::stablehlo
