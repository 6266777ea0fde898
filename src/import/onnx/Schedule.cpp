#include "import/onnx/Schedule.h"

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

  enum class State : uint8_t { Unseen, Open, Placed };
  llvm::DenseMap<const NodeDef *, State> states;
  SmallVector<const NodeDef *> stack;
  for (const NodeDef &node : llvm::reverse(graph.nodes))
    if (needed.contains(&node))
      stack.push_back(&node);

  std::vector<const NodeDef *> order;
  while (!stack.empty()) {
    const NodeDef *node = stack.back();
    State &state = states[node];
    if (state != State::Unseen) {
      if (std::exchange(state, State::Placed) == State::Open)
        order.push_back(node);
      stack.pop_back();
      continue;
    }
    state = State::Open;
    for (StringRef name : namesReadBy(*node)) {
      const NodeDef *producer = producers.lookup(name);
      if (producer && states.lookup(producer) == State::Open)
        refuse("the graph has a cycle through tensor ", quote(name));
      if (producer && states.lookup(producer) == State::Unseen)
        stack.push_back(producer);
    }
  }
  return order;
}

} // namespace graphkiln::onnx
