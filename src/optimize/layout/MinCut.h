#pragma once

#include "support/Text.h"

#include "llvm/ADT/BitVector.h"

#include <vector>

namespace graphkiln::optimizer {

/// Puts each node on the side of `source` or of `sink`, at the least total cost.
class MinCut {
public:
  using Node = unsigned;
  static constexpr Node source = 0;
  static constexpr Node sink = 1;

  Node addNode();
  /// Charges `cost`, once, unless all `members` end on the same side.
  void tie(ArrayRef<Node> members, int64_t cost);
  /// Tells which nodes are with the sink: as few as the least cost allows. Call it once.
  llvm::BitVector solve();

private:
  /// Arcs `2n` and `2n + 1` are the two directions of one edge.
  struct Arc {
    Node to;
    int64_t capacity;
  };

  void addEdge(Node from, Node to, int64_t capacity);
  /// For each node, the fewest arcs with spare capacity that lead to the sink; -1 if none do.
  std::vector<int> distancesToSink() const;
  void saturateShortestPaths(const std::vector<int> &distances);

  std::vector<Arc> arcs;
  std::vector<SmallVector<unsigned, 4>> arcsFrom{2};
};

} // namespace graphkiln::optimizer
