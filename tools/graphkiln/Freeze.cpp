#include "Command.h"
#include "Tracing.h"
#include "driver/Options.h"
#include "driver/Overwriting.h"
#include "import/Source.h"
#include "import/tf/Import.h"
#include "import/tf/export/Export.h"
#include "report/Describe.h"

namespace graphkiln::cli {
namespace {

const FlagGroup freezeFlags{
    "Freezing",
    {{"output", FlagKind::OutputPath, "FROZEN.pb", "The file to write (required)"},
     {"json", FlagKind::Switch, "", "Print the summary as JSON"},
     {"signature", FlagKind::Text, "NAME",
      "Signature to take. Default: serving_default, or the only one"}}};

std::vector<const FlagGroup *> flagsOfFreeze() {
  static const FlagGroup selection = [] {
    FlagGroup group = sourceFlags();
    std::erase_if(group.flags, [](const Flag &flag) {
      return !llvm::is_contained<StringRef>({"tags", "input-tensor", "output-tensor"}, flag.name);
    });
    return group;
  }();
  return {&freezeFlags, &selection};
}

OwnedModule loadOneSignature(MLIRContext &context, const Source &source, SourceOptions options) {
  bool isSaved = source.is(tf::savedModel);
  if (!isSaved && !source.is(tf::graphDef))
    usageError("only a SavedModel or a GraphDef can be frozen");
  checkApplies(options, source);
  auto load = [&] {
    return (isSaved ? tf::loadSavedModel : tf::loadGraphDef)(
        context, *source.files, source.mainFile, options, {.keepsPorts = true});
  };
  OwnedModule graph = load();
  if (lite::entryFunctions(*graph).size() == 1)
    return graph;
  // Alone, a signature can freeze the variables that only the others change.
  options.signatures = {"serving_default"};
  return load();
}

llvm::json::Array describePorts(ArrayRef<tf::Port> ports, StringRef label, SummaryLines &summary) {
  llvm::json::Array described;
  for (const tf::Port &port : ports) {
    described.push_back(
        llvm::json::Object{{"name", jsonText(port.key)}, {"tensor", jsonText(port.tensor)}});
    bool isRenamed = port.tensor != port.key && port.tensor != port.key + ":0";
    summary.emplace_back(label, text(StringRef(quote(port.tensor)).drop_front().drop_back(),
                                     isRenamed ? " for " + quote(port.key) : ""));
  }
  return described;
}

int runFreeze(const Settings &settings) {
  std::string output = requiredSetting(settings, "output");
  Source source =
      refuseOverwriting(openSource(requiredSetting(settings, "model")), settings, flagsOfFreeze());
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  OwnedModule graph = loadOneSignature(*context, source, sourceOptions(settings));
  OutputFile file(output);
  tf::ExportedGraph exported = tf::exportGraphDef(*graph, file);
  file.commit();

  SummaryLines summary;
  llvm::json::Object report{{"inputs", describePorts(exported.inputs, "input", summary)},
                            {"outputs", describePorts(exported.outputs, "output", summary)},
                            {"initializer", nullptr},
                            {"bytes", exported.byteCount},
                            {"node_count", exported.nodeCount},
                            {"function_count", exported.functionCount}};
  if (!exported.initializer.empty()) {
    report["initializer"] = exported.initializer;
    summary.emplace_back("state",
                         text("run the node ", quote(exported.initializer), " once, first"));
  }
  summary.emplace_back("size", text(formatBytes(exported.byteCount), ", ",
                                    counted(exported.nodeCount, "node"), ", ",
                                    counted(exported.functionCount, "function")));
  summary.emplace_back("wrote", output);
  printResult(settings, std::move(report), formatSummary(summary));
  return 0;
}

const Command freezeCommand("freeze", "Write a pruned GraphDef whose variables are constants",
                            {{"model", "A SavedModel folder, or a .pb or .pbtxt file"}},
                            flagsOfFreeze, runFreeze);

} // namespace
} // namespace graphkiln::cli
