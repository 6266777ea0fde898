#include "report/Account.h"

#include "check/Bounds.h"
#include "lite/Functions.h"
#include "lite/Versions.h"
#include "support/Job.h"
#include "support/Version.h"

namespace graphkiln {
namespace {

/// `CONV_2D 35, ADD 10`, most frequent first.
std::string formatCounts(const llvm::json::Object &counts) {
  std::vector<std::pair<int64_t, std::string>> sorted;
  for (const auto &[name, count] : counts)
    sorted.emplace_back(-count.getAsInteger().value_or(0), name.str());
  llvm::sort(sorted);
  std::string result;
  for (const auto &[negated, name] : sorted)
    result += text(result.empty() ? "" : ", ", StringRef(quote(name)).drop_front().drop_back(), ' ',
                   -negated);
  return result.empty() ? "none" : result;
}

} // namespace

void describeFile(Account &account, ModuleOp module, StringRef sourceFormat, uint64_t bytes) {
  int64_t opCount = lite::countOperators(module);
  std::string runtime = lite::oldestRuntime(module).str();
  account.report = llvm::json::Object{{"graphkiln_version", version()},
                                      {"source_format", sourceFormat},
                                      {"signatures", describeSignatures(module)},
                                      {"bytes", bytes},
                                      {"op_count", opCount},
                                      {"ops", describeOps(module)},
                                      {"min_runtime_version", runtime}};
  account.summary = summarizeSignatures(module);
  account.summary.emplace_back("size", text(formatBytes(bytes), ", ", counted(opCount, "op"),
                                            ", for runtime ", runtime, " or later"));
}

void describeStats(Account &account) {
  llvm::json::Object fired;
  for (const auto &[name, count] : currentJob().rewritesFired)
    fired[name.str()] = count;
  account.summary.emplace_back("ops", formatCounts(*account.report.getObject("ops")));
  account.summary.emplace_back("rewrites", formatCounts(fired));
  account.report["rewrites"] = std::move(fired);
}

void describeCheck(Account &account, const check::Verdict &verdict) {
  bool wasDone = verdict.whyNot.empty();
  account.report["check"] = llvm::json::Object{
      {"done", wasDone},
      {"reason", wasDone ? nullptr : jsonText(verdict.whyNot)},
      {"relative_error", wasDone ? llvm::json::Value(verdict.largestError) : nullptr},
      {"runner", verdict.runner.empty() ? nullptr : jsonText(verdict.runner)}};
  std::string closeness =
      verdict.largestError == 0 ? "exactly" : "within " + check::formatError(verdict.largestError);
  account.summary.emplace_back(
      "check", wasDone ? text(verdict.subject, " matches the source on seeded inputs, ", closeness)
                       : "not done: " + verdict.whyNot);
  if (!verdict.judges.empty())
    account.summary.emplace_back("judge", "the file ran on " + verdict.judges);
}

void describeWarnings(Account &account, size_t skipped) {
  account.report["warnings"] = llvm::json::Array(
      llvm::map_range(llvm::drop_begin(currentJob().warnings, skipped), jsonText));
}

} // namespace graphkiln
