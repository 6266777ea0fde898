#include "import/onnx/Schedule.h"
#include "import/InputsFirst.h"

namespace graphkiln::onnx {
namespace {

using Producers = llvm::DenseMap<StringRef, const NodeDef *>;

Producers producersOf(const Graph &graph, function_ref<bool(StringRef)> isGiven) {
  Producers producers;
  for (const NodeDef &node : graph.nodes)
    for (StringRef output : node.outputs)
      if (!output.empty() && !isGiven(output) && !producers.try_emplace(output, &node).second)
        refuse("tensor ", quote(output), " is written by two nodes");
  return producers;
}

llvm::DenseSet<const NodeDef *> neededFor(ArrayRef<StringRef> outputs, const Producers &producers) {
  llvm::DenseSet<const NodeDef *> needed;
  SmallVector<StringRef> pending(outputs);
  while (!pending.empty())
    if (const NodeDef *node = producers.lookup(pending.pop_back_val());
        node && needed.insert(node).second)
      llvm::append_range(pending, namesReadBy(*node));
  return needed;
}

} // namespace

std::vector<const NodeDef *> schedule(const Graph &graph, ArrayRef<StringRef> outputs,
                                      function_ref<bool(StringRef)> isGiven) {
  Producers producers = producersOf(graph, isGiven);
  llvm::DenseSet<const NodeDef *> needed = neededFor(outputs, producers);

  auto roots = llvm::make_filter_range(llvm::make_pointer_range(graph.nodes),
                                       [&](const NodeDef *node) { return needed.contains(node); });
  auto inputsOf = [&](const NodeDef *node) {
    SmallVector<const NodeDef *> lastFirst;
    for (StringRef name : namesReadBy(*node))
      if (const NodeDef *producer = producers.lookup(name))
        lastFirst.push_back(producer);
    std::ranges::reverse(lastFirst);
    return lastFirst;
  };
  return inputsFirst<const NodeDef *>(roots, inputsOf, [&](auto *input, auto *reader) {
    for (StringRef name : namesReadBy(*reader))
      require(producers.lookup(name) != input, "the graph has a cycle through tensor ",
              quote(name));
  });
}

} // namespace graphkiln::onnx
