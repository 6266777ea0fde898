#include "import/tf/lower/Lower.h"
#include "import/tf/lower/Step.h"

namespace graphkiln::tf {
namespace {

std::map<StringRef, Rule> &allRules() {
  static std::map<StringRef, Rule> rules;
  return rules;
}

void addRule(StringRef ops, const Rule &rule) {
  for (StringRef op : llvm::split(ops, ' '))
    if (!allRules().emplace(op, rule).second)
      llvm::report_fatal_error("two lowerings for " + op);
}

} // namespace

Lowerings::Lowerings(std::initializer_list<LoweringEntry> entries, const char *file) {
  for (const LoweringEntry &entry : entries)
    addRule(entry.ops, {.lower = entry.lower, .note = entry.note, .file = file});
}

Handlers::Handlers(std::initializer_list<HandlerEntry> entries) {
  for (const HandlerEntry &entry : entries)
    addRule(entry.ops, {.handle = entry.handle, .kind = entry.kind, .note = entry.note});
}

const Rule *ruleFor(StringRef kind) {
  auto found = allRules().find(kind);
  return found == allRules().end() ? nullptr : &found->second;
}

bool isEffectFree(StringRef kind) {
  const Rule *rule = ruleFor(kind);
  return rule && rule->kind != HandlerEntry::Writes;
}

std::string supportedOpsTable() {
  std::string table = "| Op | Notes | File |\n|---|---|---|\n";
  for (const auto &[op, rule] : allRules())
    table += text("| ", op, " | ", rule.note, " | ", rule.file, " |\n");
  return table;
}

} // namespace graphkiln::tf
