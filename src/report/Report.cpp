#include "report/Account.h"
#include "report/GraphFacts.h"
#include "report/LongLists.h"
#include "runtime/MemoryPlan.h"
#include "runtime/Partitions.h"
#include "support/Job.h"

#include <list>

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
  for (char character : formatReport(facts, 0))
    page += character == '<' ? StringRef("\\u003c") : StringRef(&character, 1);
  return page += after;
}

bool namesPage(StringRef path) { return path.ends_with_insensitive(".html"); }

/// What a page knows of subgraphs, tensors and layers beyond what `inspect` does.
class PageFacts {
public:
  /// Takes the lists by layer out of `facts`.
  PageFacts(ModuleOp module, const GraphFacts &graph, runtime::Device device,
            llvm::json::Object &facts) {
    facts["delegate"] = nullptr;
    if (device != runtime::Device::Micro)
      findPartitions(module, graph, device, facts);
    mlir::SymbolTable symbols(module);
    for (FuncOp function : module.getOps<FuncOp>()) {
      runtime::MemoryPlan plan = runtime::planMemory(function, symbols);
      arenaBytes.push_back(plan.arenaBytes);
      for (const runtime::PlannedTensor &tensor : plan.tensors)
        places[graph.tensorNumber(tensor.value)] = tensor;
    }
    times = takeLayers(facts, "timing");
    measured = takeLayers(facts, "quantization");
    for (const llvm::json::Value &layer : measured)
      waiting[keyOf(*layer.getAsObject())].push_back(layer.getAsObject());
  }

  void amend(StringRef list, size_t number, llvm::json::Object &entry) {
    if (list == "subgraphs")
      entry["arena_bytes"] = arenaBytes[number];
    else if (list == "layers")
      amendLayer(number, entry);
    else if (auto place = places.find(number); place != places.end())
      entry["arena"] = llvm::json::Object{{"offset", place->second.offset},
                                          {"first_step", place->second.firstStep},
                                          {"last_step", place->second.lastStep}};
  }

private:
  static llvm::json::Array takeLayers(llvm::json::Object &facts, StringRef key) {
    llvm::json::Object *owner = facts.getObject(key);
    llvm::json::Array *layers = owner ? owner->getArray("layers") : nullptr;
    if (!layers)
      return {};
    llvm::json::Array taken = std::move(*layers);
    owner->erase("layers");
    return taken;
  }

  /// The quantiser lists layers by name and op. Those that share both keep their order.
  static std::string keyOf(const llvm::json::Object &layer) {
    return text(*layer.get("op"), *layer.get("name"));
  }

  void findPartitions(ModuleOp module, const GraphFacts &graph, runtime::Device device,
                      llvm::json::Object &facts) {
    runtime::Partitions found = runtime::predictPartitions(
        module,
        device == runtime::Device::Gpu ? runtime::Delegate::Gpu : runtime::Delegate::Xnnpack);
    facts["delegate"] = nameOf(found.delegate);
    for (auto [number, cluster] : llvm::enumerate(found.clusters))
      for (Operation *op : cluster.ops)
        partitions[graph.layerNumber(op)] = number;
    for (const auto &[op, reason] : found.leftOut)
      leftOut[graph.layerNumber(op)] = reason;
  }

  void amendLayer(size_t number, llvm::json::Object &layer) {
    if (auto partition = partitions.find(number); partition != partitions.end())
      layer["partition"] = partition->second;
    if (auto reason = leftOut.find(number); reason != leftOut.end()) {
      layer["partition"] = nullptr;
      layer["left_out_because"] = jsonText(reason->second);
    }
    if (number < times.size())
      layer["seconds"] = *times[number].getAsObject()->get("seconds");
    if (auto found = waiting.find(keyOf(layer)); found != waiting.end() && !found->second.empty()) {
      for (const auto &[key, value] : *found->second.front())
        layer.try_emplace(key.str(), value);
      found->second.pop_front();
    }
  }

  std::vector<int64_t> arenaBytes;
  llvm::DenseMap<size_t, runtime::PlannedTensor> places;
  llvm::DenseMap<size_t, size_t> partitions;
  llvm::DenseMap<size_t, std::string> leftOut;
  llvm::json::Array times, measured;
  llvm::StringMap<std::list<const llvm::json::Object *>> waiting;
};

} // namespace

SideFiles renderReports(ArrayRef<std::string> paths, ModuleOp module, runtime::Device device,
                        const llvm::json::Object &printed) {
  if (paths.empty())
    return {};
  llvm::json::Object facts = printed;
  Phase phase("report");
  GraphFacts graph(module);
  PageFacts more(module, graph, device, facts);
  graph.describeIn(facts, std::bind_front(&PageFacts::amend, &more));

  llvm::json::Value all(std::move(facts));
  SideFiles files;
  for (const std::string &path : paths)
    files.emplace_back(path, namesPage(path) ? renderPage(all) : formatReport(all, 2) + '\n');
  return files;
}

} // namespace graphkiln
