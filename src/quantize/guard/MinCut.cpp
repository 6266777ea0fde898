// Dinic's maximum flow.

#include "quantize/guard/MinCut.h"

#include "support/Job.h"

#include <algorithm>

namespace graphkiln::quantize {

void MinCut::charge(size_t from, size_t to, double cost) {
  if (from == low || to == high || (from == high && to == low) || !(cost > 0))
    return;
  edgesOf[from].push_back(edges.size());
  edges.push_back({to, cost});
  edgesOf[to].push_back(edges.size());
  edges.push_back({from, 0});
}

std::vector<bool> MinCut::solve() {
  while (findDepths())
    fillShortestPaths();
  return {depths.begin(), depths.end()};
}

bool MinCut::findDepths() {
  throwIfCancelled();
  depths.assign(edgesOf.size(), 0);
  depths[high] = 1;
  std::vector<size_t> reached{high};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (size_t edge : edgesOf[reached[i]]) {
      if (auto [to, room] = edges[edge]; room > 0 && depths[to] == 0) {
        depths[to] = depths[reached[i]] + 1;
        reached.push_back(to);
      }
    }
  }
  return depths[low] != 0;
}

void MinCut::fillShortestPaths() {
  std::vector<size_t> spent(edgesOf.size()), path;
  auto roomOf = [&](size_t edge) { return edges[edge].room; };
  while (spent[high] < edgesOf[high].size()) {
    size_t node = path.empty() ? high : edges[path.back()].to;
    if (node == low) {
      double flow = roomOf(std::ranges::min(path, {}, roomOf));
      for (size_t edge : path) {
        edges[edge].room -= flow;
        edges[edge ^ 1U].room += flow;
      }
      path.erase(std::ranges::find(path, 0.0, roomOf), path.end());
    } else if (spent[node] == edgesOf[node].size()) {
      depths[node] = 0;
      path.pop_back();
    } else if (size_t edge = edgesOf[node][spent[node]];
               roomOf(edge) > 0 && depths[edges[edge].to] == depths[node] + 1) {
      path.push_back(edge);
    } else {
      ++spent[node];
    }
  }
}

} // namespace graphkiln::quantize
