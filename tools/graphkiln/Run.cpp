#include "driver/Run.h"
#include "Command.h"
#include "Tracing.h"
#include "driver/Conversion.h"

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
  Source source = openSource(requiredSetting(settings, "model"));
  std::optional<std::string> output = settings.string("output");
  if (output) {
    refuseOverwriting(source, *output);
    std::error_code ignored;
    for (const std::string &path : settings.all("data"))
      if (std::filesystem::equivalent(path, *output, ignored))
        usageError("the output ", quote(*output), " is the data itself; choose another name");
  }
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
