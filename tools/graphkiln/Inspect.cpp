#include "Command.h"
#include "Tracing.h"
#include "driver/Commands.h"
#include "driver/Overwriting.h"
#include "support/OutputFile.h"

namespace graphkiln::cli {
namespace {

std::vector<const FlagGroup *> inspectCommandFlags() {
  static const FlagGroup outputFlags{
      "Output", {{"json", FlagKind::Switch, "", "Print every layer and tensor as JSON"}}};
  std::vector<const FlagGroup *> groups = inspectFlags();
  groups.insert(groups.begin(), &outputFlags);
  return groups;
}

int inspectAndPrint(const Settings &settings) {
  Source source = refuseOverwriting(openSource(requiredSetting(settings, "model")), settings,
                                    inspectCommandFlags());
  Inspection inspection = inspectModel(source, settings, !settings.isOn("json"));
  writeSideFiles(inspection.sideFiles);
  for (const SideFile &file : inspection.sideFiles)
    inspection.summary.emplace_back("wrote", file.path);
  printResult(settings, std::move(inspection.report), formatSummary(inspection.summary));
  return 0;
}

const Command inspectCommand("inspect", "Show a model's signatures, ops, sizes and work",
                             {{"model", "Any model that `convert` takes"}}, inspectCommandFlags,
                             inspectAndPrint);

} // namespace
} // namespace graphkiln::cli
