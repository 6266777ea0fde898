#include "Command.h"
#include "Tracing.h"
#include "driver/Commands.h"
#include "driver/Overwriting.h"

namespace graphkiln::cli {
namespace {

const FlagGroup runOutputFlags{
    "Output",
    {{"output", FlagKind::OutputPath, "OUT.npz", "The file to write the outputs to"},
     {"json", FlagKind::Switch, "", "Print the summary as JSON"}}};

std::vector<const FlagGroup *> runCommandFlags() {
  std::vector<const FlagGroup *> groups = runFlags();
  groups.insert(groups.begin(), &runOutputFlags);
  return groups;
}

int runAndSave(const Settings &settings) {
  Source source = refuseOverwriting(openSource(requiredSetting(settings, "model")), settings,
                                    runCommandFlags());
  std::optional<std::string> output = settings.string("output");
  RunResult result = runModel(source, settings);
  if (output) {
    data::saveNpz(*output, result.outputs);
    result.summary.emplace_back("wrote", *output);
  }
  printResult(settings, std::move(result.report), formatSummary(result.summary));
  return 0;
}

const Command runCommand("run", "Evaluate a model on arrays",
                         {{"model", "Any model that `convert` takes"}}, runCommandFlags,
                         runAndSave);

} // namespace
} // namespace graphkiln::cli
