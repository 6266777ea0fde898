#include "report/Account.h"
#include "report/GraphFacts.h"
#include "runtime/MemoryPlan.h"
#include "runtime/Partitions.h"
#include "support/Job.h"

#include "llvm/Support/FormatVariadic.h"

#include <deque>

namespace graphkiln {
namespace {

constexpr llvm::StringLiteral pageTemplate =
#include "report/Page.html.inc"
    ;

/// One HTML file that shows `facts` and loads nothing else. docs/report.md describes the facts.
std::string renderPage(const llvm::json::Value &facts) {
  auto [before, after] = pageTemplate.split("{{facts}}");
  std::string page = before.str();
  // Only a `<` can end the script element or start a comment in it, and JSON has those in strings.
  for (char character : text(facts))
    page += character == '<' ? StringRef("\\u003c") : StringRef(&character, 1);
  return page += after;
}

bool namesPage(StringRef path) { return path.ends_with_insensitive(".html"); }

llvm::json::Object &entryOf(llvm::json::Object &facts, StringRef list, size_t index) {
  return *(*facts.getArray(list))[index].getAsObject();
}

void addPartitionFacts(ModuleOp module, const GraphFacts &graph, runtime::Device device,
                       llvm::json::Object &facts) {
  facts["delegate"] = nullptr;
  if (device == runtime::Device::Micro)
    return;
  runtime::Partitions partitions = runtime::predictPartitions(
      module, device == runtime::Device::Gpu ? runtime::Delegate::Gpu : runtime::Delegate::Xnnpack);
  facts["delegate"] = nameOf(partitions.delegate);
  for (auto [number, cluster] : llvm::enumerate(partitions.clusters))
    for (Operation *op : cluster.ops)
      entryOf(facts, "layers", graph.layerNumber(op))["partition"] = number;
  for (const auto &[op, reason] : partitions.leftOut) {
    llvm::json::Object &layer = entryOf(facts, "layers", graph.layerNumber(op));
    layer["partition"] = nullptr;
    layer["left_out_because"] = jsonText(reason);
  }
}

void addArenaFacts(ModuleOp module, const GraphFacts &graph, llvm::json::Object &facts) {
  mlir::SymbolTable symbols(module);
  for (auto [number, function] : llvm::enumerate(module.getOps<FuncOp>())) {
    runtime::MemoryPlan plan = runtime::planMemory(function, symbols);
    entryOf(facts, "subgraphs", number)["arena_bytes"] = plan.arenaBytes;
    for (const runtime::PlannedTensor &tensor : plan.tensors)
      entryOf(facts, "tensors", graph.tensorNumber(tensor.value))["arena"] =
          llvm::json::Object{{"offset", tensor.offset},
                             {"first_step", tensor.firstStep},
                             {"last_step", tensor.lastStep}};
  }
}

/// The quantiser lists layers by name and op. Those that share both keep their order.
void moveErrorsToLayers(llvm::json::Object &facts) {
  llvm::json::Object *quantization = facts.getObject("quantization");
  llvm::json::Array *measured = quantization ? quantization->getArray("layers") : nullptr;
  if (!measured)
    return;
  auto keyOf = [](const llvm::json::Value &layer) {
    return text(*layer.getAsObject()->get("op"), *layer.getAsObject()->get("name"));
  };
  llvm::StringMap<std::deque<const llvm::json::Object *>> waiting;
  for (const llvm::json::Value &layer : *measured)
    waiting[keyOf(layer)].push_back(layer.getAsObject());
  for (llvm::json::Value &layer : *facts.getArray("layers")) {
    if (auto found = waiting.find(keyOf(layer)); found != waiting.end() && !found->second.empty()) {
      for (const auto &[key, value] : *found->second.front())
        layer.getAsObject()->try_emplace(key.str(), value);
      found->second.pop_front();
    }
  }
  quantization->erase("layers");
}

void moveTimesToLayers(llvm::json::Object &facts) {
  llvm::json::Object *timing = facts.getObject("timing");
  if (!timing)
    return;
  for (auto [number, timed] : llvm::enumerate(*timing->getArray("layers")))
    entryOf(facts, "layers", number)["seconds"] = *timed.getAsObject()->get("seconds");
  timing->erase("layers");
}

} // namespace

SideFiles renderReports(ArrayRef<std::string> paths, ModuleOp module, runtime::Device device,
                        const llvm::json::Object &printed) {
  if (paths.empty())
    return {};
  llvm::json::Object facts = printed;
  Phase phase("report");
  GraphFacts graph(module);
  graph.describeIn(facts);
  addPartitionFacts(module, graph, device, facts);
  addArenaFacts(module, graph, facts);
  moveErrorsToLayers(facts);
  moveTimesToLayers(facts);

  llvm::json::Value all(std::move(facts));
  SideFiles files;
  for (const std::string &path : paths)
    files.emplace_back(path,
                       namesPage(path) ? renderPage(all) : llvm::formatv("{0:2}\n", all).str());
  return files;
}

} // namespace graphkiln
