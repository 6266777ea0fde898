#include "Command.h"
#include "driver/Conversion.h"
#include "driver/Describe.h"

#include "llvm/Support/FormatVariadic.h"

namespace graphkiln::cli {
namespace {

const FlagGroup outputFlags{
    "Output",
    {{"output", FlagKind::OutputPath, "OUT.tflite", "The file to write (required)"},
     {"json", FlagKind::Switch, "", "Print the summary as JSON"}}};

std::vector<const FlagGroup *> flags() {
  std::vector<const FlagGroup *> groups = convertFlags();
  groups.insert(groups.begin(), &outputFlags);
  return groups;
}

int run(const Settings &settings) {
  std::string output = requiredSetting(settings, "output");
  Source source = openSource(requiredSetting(settings, "model"));
  refuseOverwriting(source, output);
  Conversion conversion = convert(std::move(source), settings);
  save(conversion, output);
  if (settings.isOn("json")) {
    print(llvm::formatv("{0:2}\n", llvm::json::Value(std::move(conversion.report))).str());
  } else {
    conversion.summary.emplace_back("wrote", output);
    print(formatSummary(conversion.summary));
  }
  return 0;
}

const Command command("convert", "Convert a model to an optimised .tflite file",
                      {{"model", "A SavedModel folder, or a .pb, .pbtxt, .onnx or .tflite file"}},
                      flags, run);

} // namespace
} // namespace graphkiln::cli
