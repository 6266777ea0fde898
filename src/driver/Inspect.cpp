#include "driver/Inspect.h"

#include "driver/Conversion.h"
#include "driver/GraphFacts.h"
#include "driver/Report.h"
#include "driver/Version.h"
#include "lite/Values.h"
#include "lite/Versions.h"
#include "support/Job.h"
#include "tflite/Reader.h"

#include "llvm/Support/Format.h"

namespace graphkiln {
namespace {

const FlagGroup listingFlags{
    "Listing",
    {{"layers", FlagKind::Switch, "", "List every op, in order"},
     {"target", FlagKind::Text, "cpu|gpu|micro",
      "The device to report partitions for, and to convert another format for"}}};

/// `301 M`.
std::string formatAmount(int64_t amount) {
  constexpr std::array<const char *, 7> units{"", " k", " M", " G", " T", " P", " E"};
  constexpr double largestShown = 999.5;
  auto scaled = static_cast<double>(amount);
  size_t unit = 0;
  for (; scaled >= largestShown; ++unit)
    scaled /= 1000;
  return text(llvm::format("%.3g", scaled), units.at(unit));
}

std::string opLabelOf(Operation *op) {
  return StringRef(quote(lite::displayName(op))).drop_front().drop_back().str();
}

std::string formatCost(int64_t constantBytes, int64_t multiplyAccumulates) {
  return text(constantBytes > 0 ? ", " + formatBytes(constantBytes) : "",
              multiplyAccumulates > 0 ? text(", ", formatAmount(multiplyAccumulates), " MACs")
                                      : "");
}

/// Adds `items` under one label.
void addList(SummaryLines &lines, StringRef label, ArrayRef<std::string> items) {
  for (auto [i, item] : llvm::enumerate(items))
    lines.emplace_back(i == 0 ? label : "", item);
}

std::vector<std::string> summarizeOpKinds(const GraphFacts &facts) {
  struct Total {
    int64_t count = 0, constantBytes = 0, multiplyAccumulates = 0;
  };
  std::map<std::string, Total> totals;
  for (const GraphFacts::Layer &layer : facts.layers()) {
    Total &total = totals[opLabelOf(layer.op)];
    ++total.count;
    total.constantBytes += layer.constantBytes;
    total.multiplyAccumulates += layer.multiplyAccumulates;
  }
  std::vector<std::pair<std::string, Total>> sorted(totals.begin(), totals.end());
  llvm::stable_sort(sorted, [](const auto &a, const auto &b) {
    return std::tie(a.second.multiplyAccumulates, a.second.count) >
           std::tie(b.second.multiplyAccumulates, b.second.count);
  });
  std::vector<std::string> lines;
  for (const auto &[name, total] : sorted)
    lines.push_back(
        text(total.count, ' ', name, formatCost(total.constantBytes, total.multiplyAccumulates)));
  return lines;
}

std::string summarizeLayer(const GraphFacts::Layer &layer) {
  Operation *op = layer.op;
  std::string line = text(opLabelOf(op), ' ', quote(lite::sourceName(op->getLoc())));
  if (op->getNumResults() > 0)
    line += text(' ', lite::dtypeOf(op->getResult(0)), lite::shapeOf(op->getResult(0)));
  return line + formatCost(layer.constantBytes, layer.multiplyAccumulates);
}

std::vector<std::string> summarizeLargest(const GraphFacts &facts) {
  constexpr size_t mostShown = 3;
  std::vector<GraphFacts::Layer> layers = facts.layers();
  llvm::stable_sort(layers,
                    [](const auto &a, const auto &b) { return a.constantBytes > b.constantBytes; });
  std::vector<std::string> lines;
  for (const GraphFacts::Layer &layer : ArrayRef(layers).take_front(mostShown))
    if (layer.constantBytes > 0)
      lines.push_back(summarizeLayer(layer));
  return lines;
}

std::string summarizeRuntime(ModuleOp module, const GraphFacts &facts) {
  lite::Release release = lite::oldestRuntime(module);
  std::string line = text(release.str(), " or later");
  for (const GraphFacts::Layer &layer : facts.layers())
    if (release > lite::Release() && lite::releaseOf(layer.op) == release)
      return text(line, ", for ", opLabelOf(layer.op), " version ", lite::versionOf(layer.op));
  return line;
}

void describeAttachments(const tflite::Attachments &attachments, Inspection &inspection) {
  auto add = [&](StringRef key, ArrayRef<tflite::Attachments::Entry> entries) {
    llvm::json::Array described;
    std::vector<std::string> lines;
    for (const auto &[name, size] : entries) {
      described.push_back(llvm::json::Object{{"name", jsonText(name)}, {"bytes", size}});
      lines.push_back(text(quote(name), ", ", formatBytes(size)));
    }
    inspection.report[key] = std::move(described);
    addList(inspection.summary, key, lines);
  };
  add("metadata", attachments.metadata);
  add("files", attachments.files);
  inspection.report["stated_runtime_version"] =
      attachments.statedRuntime ? jsonText(*attachments.statedRuntime) : nullptr;
}

Inspection inspectModule(ModuleOp module, SourceFormat format, uint64_t bytes,
                         const tflite::Attachments &attachments, const Settings &settings) {
  GraphFacts facts(module);
  Inspection inspection{
      .report = llvm::json::Object{{"graphkiln_version", version()},
                                   {"source_format", nameOf(format)},
                                   {"signatures", describeSignatures(module)},
                                   {"bytes", bytes},
                                   {"op_count", facts.layers().size()},
                                   {"ops", describeOps(module)},
                                   {"min_runtime_version", lite::oldestRuntime(module).str()}},
      .summary = summarizeSignatures(module)};

  SummaryLines &lines = inspection.summary;
  lines.emplace(lines.begin(), "format",
                text(nameOf(format), format == SourceFormat::Tflite ? "" : ", shown as converted"));
  lines.emplace_back("size", text(formatBytes(bytes), ", of which constants ",
                                  formatBytes(facts.constantBytes())));
  bool hasDynamicWork = llvm::any_of(facts.layers(), [](const GraphFacts::Layer &layer) {
    return layer.multiplyAccumulates > 0 && !lite::shapeOf(layer.op->getResult(0)).isStatic();
  });
  lines.emplace_back("work",
                     text(counted(facts.layers().size(), "op"), ", ",
                          formatAmount(facts.multiplyAccumulates()), " multiply-accumulates (MACs)",
                          hasDynamicWork ? " if each dynamic size is 1" : ""));
  lines.emplace_back("runtime", summarizeRuntime(module, facts));
  addList(lines, "ops", summarizeOpKinds(facts));
  addList(lines, "largest", summarizeLargest(facts));
  describeAttachments(attachments, inspection);
  if (settings.isOn("layers"))
    for (auto [i, layer] : llvm::enumerate(facts.layers()))
      lines.emplace_back(text(i), summarizeLayer(layer));
  return inspection;
}

/// A model with ops that cannot be converted is still worth a look, so those become custom ops.
Conversion convertToInspect(const Source &source, const Settings &settings) {
  Settings lenient;
  for (const auto &[name, values] : settings.entries())
    if (name != "report")
      for (const std::string &value : values)
        lenient.add(name, value);
  lenient.add("no-verify", "true");
  try {
    return convert(source, lenient);
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Unsupported || lenient.has("allow-custom-ops"))
      throw;
    lenient.add("allow-custom-ops", "true");
    try {
      Conversion conversion = convert(source, lenient);
      warn(text("`convert` refuses this model: ", error.what()));
      return conversion;
    } catch (const Error &) {
      throw Error(error);
    }
  }
}

} // namespace

std::vector<const FlagGroup *> inspectFlags() {
  return {&listingFlags, &reportFlags(), &sourceFlags()};
}

Inspection inspectModel(const Source &source, const Settings &settings, bool summaryOnly) {
  Reports reports(settings);
  auto inspect = [&](ModuleOp module, uint64_t bytes, const tflite::Attachments &attachments) {
    Inspection inspection = inspectModule(module, source.format, bytes, attachments, settings);
    if (!reports.empty())
      inspection.sideFiles = reports.render(module, inspection.report);
    if (!summaryOnly)
      GraphFacts(module).describeIn(inspection.report);
    return inspection;
  };
  if (source.format != SourceFormat::Tflite) {
    Conversion conversion = convertToInspect(source, settings);
    return inspect(*conversion.module, conversion.image.size(), {});
  }
  std::unique_ptr<MLIRContext> context = lite::makeContext();
  OwnedModule module = importSource(*context, source, sourceOptions(settings));
  tflite::restoreStatedVersions(*module);
  Bytes content = source.files->read(source.mainFile);
  return inspect(*module, content.size(), tflite::attachmentsOf(content));
}

} // namespace graphkiln
