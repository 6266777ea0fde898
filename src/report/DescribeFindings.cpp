#include "lite/Functions.h"
#include "lite/Values.h"
#include "report/Account.h"

namespace graphkiln {
namespace {

using check::OutputFinding;

/// JSON has no infinity.
llvm::json::Value finiteOrNull(std::optional<double> number) {
  return number && std::isfinite(*number) ? llvm::json::Value(*number) : nullptr;
}

std::string summarizeFinding(const OutputFinding &finding) {
  const data::Deviation &deviation = finding.deviation;
  if (std::optional<double> agreement = finding.choices.agreement(); agreement.value_or(100) < 100)
    return text("agreement ", std::floor(*agreement * 10) / 10, '%');
  if (!finding.misfit.empty() || deviation.largestError == 0)
    return finding.misfit.empty() ? "identical" : finding.misfit;
  std::string line = text("largest error ", check::formatError(deviation.largestError));
  if (!finding.isDiscrete())
    line += text(", SQNR ", check::formatSqnr(deviation.sqnr()));
  if (std::optional<double> agreement = check::agreementOf(deviation, finding.isDiscrete()))
    line += text(finding.isDiscrete() ? ", " : ", top-1 ", "agreement ",
                 std::floor(*agreement * 10) / 10, '%');
  return line;
}

llvm::json::Value describeFinding(const OutputFinding &finding) {
  const data::Deviation &deviation = finding.deviation;
  std::string miss = finding.miss();
  return llvm::json::Object{
      {"signature", jsonText(lite::signatureOf(finding.function))},
      {"name", jsonText(lite::outputName(finding.function, finding.index))},
      {"matches", miss.empty()},
      {"reason", miss.empty() ? nullptr : jsonText(miss)},
      {"largest_error", finding.misfit.empty() ? finiteOrNull(deviation.largestError) : nullptr},
      {"largest_magnitude", deviation.largestMagnitude},
      {"sqnr_db", finiteOrNull(deviation.sqnr())},
      {"top1_agreement", finiteOrNull(check::agreementOf(deviation, finding.isDiscrete()))},
      {"bounds", llvm::json::Object{{"tolerance", finding.bounds.tolerance},
                                    {"min_sqnr_db", finding.bounds.minSqnr},
                                    {"min_top1", finding.bounds.minTop1}}}};
}

std::string describeDivergence(Account &account, const check::Divergence &divergence,
                               int64_t sample) {
  std::string line = text("\nthe first layer that diverges is ", divergence.str());
  llvm::json::Object layer{{"name", jsonText(lite::sourceName(divergence.op->getLoc()))},
                           {"op", jsonText(lite::displayName(divergence.op))},
                           {"sample", sample}};
  if (const std::optional<data::Deviation> &deviation = divergence.deviation) {
    line += text(", with an SQNR of ", check::formatSqnr(deviation->sqnr()));
    layer["largest_error"] = finiteOrNull(deviation->largestError);
    layer["sqnr_db"] = finiteOrNull(deviation->sqnr());
  }
  account.report["first_divergence"] = std::move(layer);
  return line;
}

} // namespace

std::string describeFindings(Account &account, const check::Findings &findings,
                             const check::Judges &judges, bool isAgainstSource) {
  bool hasSeveralSignatures = data::callableFunctions(judges.module).size() > 1;
  auto labelOf = [&](const OutputFinding &finding) {
    return text(quote(lite::outputName(finding.function, finding.index)),
                hasSeveralSignatures ? text(" of ", quote(lite::signatureOf(finding.function)))
                                     : "");
  };
  const OutputFinding *missed = findings.firstMiss();
  account.report = llvm::json::Object{
      {"outputs", llvm::json::Array(llvm::map_range(findings.outputs, describeFinding))},
      {"samples", findings.samples},
      {"matches", missed == nullptr},
      {"runner", judges.key()}};
  for (const OutputFinding &finding : findings.outputs)
    account.summary.emplace_back("output", text(labelOf(finding), ": ", summarizeFinding(finding)));
  account.summary.emplace_back("judge", judges.description);
  account.summary.emplace_back("result",
                               text(missed ? "does not match" : "matches",
                                    isAgainstSource ? " the source on " : " the recording on ",
                                    counted(findings.samples, "sample")));
  if (!missed)
    return "";
  return text("the output ", labelOf(*missed), " does not match",
              judges.areLiteRt() ? text(" on ", findings.runner->name()) : "", ": ", missed->miss(),
              findings.divergence ? describeDivergence(account, *findings.divergence,
                                                       missed->firstMissedSample.value_or(0))
                                  : "");
}

} // namespace graphkiln
