#pragma once

// A module's interface, for programs and for people.

#include "lite/Ops.h"

#include "llvm/Support/JSON.h"

namespace graphkiln {

/// A name from a model as a JSON string; bytes that are not UTF-8 become U+FFFD.
llvm::json::Value jsonText(StringRef name);

/// `name`, `dtype`, `shape` (-1 where dynamic, null without a rank), and for a tensor that is
/// quantised as a whole `scale` and `zero_point`.
llvm::json::Object describeTensor(StringRef name, Type type);
/// For each entry function its `name` (null without a signature), `inputs` and `outputs`.
llvm::json::Array describeSignatures(ModuleOp module);
/// How many there are of each op, by display name.
llvm::json::Object describeOps(ModuleOp module);

/// `float32[1,224,224,3]`, and any scale and zero point.
std::string formatType(Type type);

using SummaryLines = std::vector<std::pair<std::string, std::string>>;

/// What a command has to tell.
struct Account {
  /// What `--json` prints and the APIs return. Its keys are public.
  llvm::json::Object report;
  /// Lines for a person, as a label and a text.
  SummaryLines summary;
};

SummaryLines summarizeSignatures(ModuleOp module);
/// One line each, with the labels in a column.
std::string formatSummary(const SummaryLines &lines);

} // namespace graphkiln
