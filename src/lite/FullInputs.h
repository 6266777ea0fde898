#pragma once

#include "llvm/ADT/StringRef.h"

namespace graphkiln::lite {

/// On the module: its source rules out inputs with a size of 0, so nothing need guard against them.
constexpr llvm::StringLiteral fullInputsAttr = "lite.full_inputs";

} // namespace graphkiln::lite
