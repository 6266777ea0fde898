#include "Command.h"
#include "Tracing.h"
#include "driver/Conversion.h"
#include "driver/Describe.h"

namespace graphkiln::cli {
namespace {

const FlagGroup outputFlags{
    "Output",
    {{"output", FlagKind::OutputPath, "OUT.tflite", "The file to write (required)"},
     {"json", FlagKind::Switch, "", "Print the summary as JSON"}}};

std::vector<const FlagGroup *> flags() {
  std::vector<const FlagGroup *> groups = convertFlags();
  groups.insert(groups.begin(), &outputFlags);
  groups.push_back(&tracingFlags());
  return groups;
}

int run(const Settings &settings) {
  std::string output = requiredSetting(settings, "output");
  llvm::json::Object report;
  SummaryLines summary;
  traced(settings, "convert", [&](Trace &) {
    Source source = openSource(requiredSetting(settings, "model"));
    refuseOverwriting(source, output);
    Conversion conversion = convert(std::move(source), settings);
    save(conversion, output);
    report = std::move(conversion.report);
    summary = std::move(conversion.summary);
  });
  summary.emplace_back("wrote", output);
  printResult(settings, std::move(report), formatSummary(summary));
  return 0;
}

const Command command("convert", "Convert a model to an optimised .tflite file",
                      {{"model", "A SavedModel folder, or a .pb, .pbtxt, .onnx or .tflite file"}},
                      flags, run);

} // namespace
} // namespace graphkiln::cli
