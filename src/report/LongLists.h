#pragma once

// An object of LLVM's JSON takes 4 kB, so a list with one for each op is kept as text.

#include "support/Text.h"

#include "llvm/Support/JSON.h"

namespace graphkiln {

/// May only be a direct member of a report.
llvm::json::Value longList(size_t count, function_ref<llvm::json::Object(size_t)> entryAt);

/// With an `indent` of 0 it is one line.
std::string formatReport(const llvm::json::Value &report, unsigned indent);

} // namespace graphkiln
