#include "Command.h"
#include "Tracing.h"
#include "driver/Commands.h"

namespace graphkiln::cli {
namespace {

std::vector<const FlagGroup *> verifyCommandFlags() {
  static const FlagGroup outputFlags{
      "Output", {{"json", FlagKind::Switch, "", "Print the findings as JSON"}}};
  std::vector<const FlagGroup *> groups = verifyFlags();
  groups.insert(groups.begin(), &outputFlags);
  return groups;
}

int verifyAndPrint(const Settings &settings) {
  Verdict verdict = verifyModel(openSource(requiredSetting(settings, "model")), settings);
  printResult(settings, std::move(verdict.report), formatSummary(verdict.summary));
  if (!verdict.mismatch.empty())
    throwError(ErrorKind::Check, verdict.mismatch);
  return 0;
}

const Command verifyCommand("verify", "Compare a model with its source, or with recorded outputs",
                            {{"model", "The .tflite file to check"}}, verifyCommandFlags,
                            verifyAndPrint);

} // namespace
} // namespace graphkiln::cli
