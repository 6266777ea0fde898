#include "driver/Benchmark.h"
#include "Command.h"
#include "Tracing.h"
#include "driver/Overwriting.h"

namespace graphkiln::cli {
namespace {

std::vector<const FlagGroup *> benchmarkCommandFlags() {
  static const FlagGroup outputFlags{
      "Output", {{"json", FlagKind::Switch, "", "Print the times, and every layer's, as JSON"}}};
  std::vector<const FlagGroup *> groups = benchmarkFlags();
  groups.insert(groups.begin(), &outputFlags);
  return groups;
}

int benchmarkAndPrint(const Settings &settings) {
  Source source = refuseOverwriting(openSource(requiredSetting(settings, "model")), settings,
                                    benchmarkCommandFlags());
  Inspection result = benchmarkModel(source, settings);
  writeSideFiles(result.sideFiles);
  for (const SideFile &file : result.sideFiles)
    result.summary.emplace_back("wrote", file.path);
  printResult(settings, std::move(result.report), formatSummary(result.summary));
  return 0;
}

const Command benchmarkCommand("benchmark", "Time a model on LiteRT, in all and by op",
                               {{"model", "Any model that `convert` takes"}}, benchmarkCommandFlags,
                               benchmarkAndPrint);

} // namespace
} // namespace graphkiln::cli
