#pragma once

#include "support/Text.h"

#include "llvm/Support/JSON.h"

namespace graphkiln::report {

/// One HTML file that shows `facts` and loads nothing else. docs/report.md describes the facts.
std::string renderPage(const llvm::json::Value &facts);

} // namespace graphkiln::report
