#include "Convert.h"

#include "Tracing.h"
#include "driver/Conversion.h"
#include "driver/Overwriting.h"
#include "report/Describe.h"

namespace graphkiln::cli {
namespace {

const FlagGroup convertOutputFlags{
    "Output",
    {{"output", FlagKind::OutputPath, "OUT.tflite", "The file to write (required)"},
     {"json", FlagKind::Switch, "", "Print the summary as JSON"}}};

std::vector<const FlagGroup *> convertCommandFlags() {
  std::vector<const FlagGroup *> groups = convertFlags();
  groups.insert(groups.begin(), &convertOutputFlags);
  groups.push_back(&tracingFlags());
  return groups;
}

const Command convertCommand(
    "convert", "Convert a model to an optimised .tflite file",
    {{"model",
      "A TensorFlow, PyTorch, JAX, ONNX, Hugging Face or LiteRT model, or an archive of one"}},
    convertCommandFlags, runConvert);

} // namespace

int runConvert(const Settings &settings) {
  std::string output = requiredSetting(settings, "output");
  llvm::json::Object report;
  SummaryLines summary;
  traced(settings, "convert", [&](Trace &) {
    Source source = refuseOverwriting(openSource(requiredSetting(settings, "model")), settings,
                                      convertCommandFlags());
    ConvertOptions options = convertOptions(settings);
    options.destination = output;
    Conversion conversion = convert(source, options);
    save(conversion, output);
    report = std::move(conversion.report);
    summary = std::move(conversion.summary);
  });
  summary.emplace_back("wrote", output);
  printResult(settings, std::move(report), formatSummary(summary));
  return 0;
}

} // namespace graphkiln::cli
