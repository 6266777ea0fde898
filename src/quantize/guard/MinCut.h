#pragma once

#include <cstddef>
#include <vector>

namespace graphkiln::quantize {

/// Puts each node on the high or the low side, at the least cost in all.
class MinCut {
public:
  /// These two nodes keep their sides.
  static constexpr size_t high = 0, low = 1;

  explicit MinCut(size_t nodes) : edgesOf(nodes) {}

  /// `cost`, which may be infinite, is due if `from` is high and `to` is low.
  void charge(size_t from, size_t to, double cost);
  /// Whether each node is high. Of equal cuts it takes the one with the fewest.
  std::vector<bool> solve();

private:
  /// Each is followed or preceded by its reverse.
  struct Edge {
    size_t to;
    double room;
  };

  bool findDepths();
  void fillShortestPaths();

  std::vector<Edge> edges;
  std::vector<std::vector<size_t>> edgesOf;
  /// From `high`, along edges with room; 0 where there is no way.
  std::vector<size_t> depths;
};

} // namespace graphkiln::quantize
