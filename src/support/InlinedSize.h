#pragma once

#include "support/Limits.h"
#include "support/Text.h"

#include "llvm/ADT/DenseMap.h"

namespace graphkiln {

/// Counts the nodes that a graph has once its calls are inlined, without inlining any.
template <typename Graph> class InlinedSizes {
public:
  /// Gives the graph's own nodes, and visits what each of them calls.
  using Visit = int64_t(Graph graph, function_ref<void(Graph)> callee);

  /// Stops counting past the limit on nodes. Calls that recurse or nest too deep count as nothing.
  int64_t of(Graph graph, function_ref<Visit> visit, int64_t depth = 0) {
    if (auto [known, isNew] = sizes.try_emplace(graph, 0); !isNew || depth > limits::nesting)
      return known->second;
    int64_t called = 0;
    int64_t own = visit(graph, [&](Graph callee) { called += of(callee, visit, depth + 1); });
    return sizes[graph] = std::min(own + called, limits::nodes + 1);
  }

private:
  llvm::DenseMap<Graph, int64_t> sizes;
};

} // namespace graphkiln
