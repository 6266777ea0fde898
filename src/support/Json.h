#pragma once

#include "support/Text.h"

#include "llvm/Support/JSON.h"

namespace graphkiln {

/// Refuses what is no JSON, and what nests so deep that parsing it could overflow the stack.
llvm::json::Value parseJson(StringRef content);

} // namespace graphkiln
