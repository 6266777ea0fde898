#include "lite/Values.h"
#include "lite/Versions.h"
#include "report/Account.h"
#include "report/DescribeApp.h"
#include "report/GraphFacts.h"

#include "llvm/Support/Format.h"

namespace graphkiln {
namespace {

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

void describeAttachments(const tflite::Attachments &attachments, Account &inspection) {
  auto add = [&](StringRef key, ArrayRef<tflite::Attachments::Entry> entries) {
    llvm::json::Array described;
    std::vector<std::string> lines;
    for (const auto &[name, size, content] : entries) {
      described.push_back(llvm::json::Object{{"name", jsonText(name)}, {"bytes", size}});
      lines.push_back(text(quote(name), ", ", formatBytes(size)));
    }
    inspection.report[key] = std::move(described);
    addList(inspection.summary, key, lines);
  };
  add("metadata", attachments.metadata);
  add("files", attachments.files);
  for (const tflite::Attachments::Entry &entry : attachments.metadata) {
    if (auto app =
            entry.name == apps::metadataName ? apps::decode(entry.content.str()) : std::nullopt) {
      std::map<std::string, StringRef> files;
      for (const tflite::Attachments::Entry &file : attachments.files)
        if (file.content.size() > 0)
          files[file.name] = file.content.str();
      describeApp(inspection, *app, files);
      break;
    }
  }
  inspection.report["stated_runtime_version"] =
      attachments.statedRuntime ? jsonText(*attachments.statedRuntime) : nullptr;
}

} // namespace

Account describeContents(ModuleOp module, StringRef format, uint64_t bytes,
                         const tflite::Attachments &attachments, bool listsLayers) {
  GraphFacts facts(module);
  Account inspection;
  describeFile(inspection, module, format, bytes);
  inspection.summary.pop_back();
  SummaryLines &lines = inspection.summary;
  lines.emplace(lines.begin(), "format",
                text(format, format == "tflite" ? "" : ", shown as converted"));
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
  if (listsLayers)
    for (auto [i, layer] : llvm::enumerate(facts.layers()))
      lines.emplace_back(text(i), summarizeLayer(layer));
  return inspection;
}

} // namespace graphkiln
