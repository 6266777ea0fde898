// Dinic's maximum flow, without recursion.

#include "optimize/layout/MinCut.h"

namespace graphkiln::optimizer {

MinCut::Node MinCut::addNode() {
  arcsFrom.emplace_back();
  return arcsFrom.size() - 1;
}

void MinCut::addEdge(Node from, Node to, int64_t capacity) {
  arcsFrom[from].push_back(arcs.size());
  arcs.push_back({to, capacity});
  arcsFrom[to].push_back(arcs.size());
  arcs.push_back({from, 0});
}

void MinCut::tie(ArrayRef<Node> members, int64_t cost) {
  if (cost == 0 || llvm::all_equal(members))
    return;
  // Every path from one member to another leads through the one edge that has a limit.
  constexpr int64_t unlimited = std::numeric_limits<int64_t>::max() / 2;
  Node entry = addNode();
  Node exit = addNode();
  addEdge(entry, exit, cost);
  for (Node member : members) {
    addEdge(member, entry, unlimited);
    addEdge(exit, member, unlimited);
  }
}

std::vector<int> MinCut::distancesToSink() const {
  std::vector<int> distances(arcsFrom.size(), -1);
  distances[sink] = 0;
  std::vector<Node> queue{sink};
  for (size_t next = 0; next < queue.size(); ++next) {
    Node node = queue[next];
    for (unsigned arc : arcsFrom[node]) {
      Node neighbour = arcs[arc].to;
      if (distances[neighbour] < 0 && arcs[arc ^ 1U].capacity > 0) {
        distances[neighbour] = distances[node] + 1;
        queue.push_back(neighbour);
      }
    }
  }
  return distances;
}

void MinCut::saturateShortestPaths(const std::vector<int> &distances) {
  std::vector<unsigned> tried(arcsFrom.size());
  std::vector<unsigned> path;
  auto tip = [&] { return path.empty() ? source : arcs[path.back()].to; };
  while (tried[source] < arcsFrom[source].size()) {
    Node node = tip();
    if (node == sink) {
      int64_t flow = std::numeric_limits<int64_t>::max();
      for (unsigned arc : path)
        flow = std::min(flow, arcs[arc].capacity);
      for (unsigned arc : path) {
        arcs[arc].capacity -= flow;
        arcs[arc ^ 1U].capacity += flow;
      }
      path.clear();
    } else if (tried[node] == arcsFrom[node].size()) {
      path.pop_back();
      ++tried[tip()];
    } else if (unsigned arc = arcsFrom[node][tried[node]];
               arcs[arc].capacity > 0 && distances[arcs[arc].to] == distances[node] - 1) {
      path.push_back(arc);
    } else {
      ++tried[node];
    }
  }
}

llvm::BitVector MinCut::solve() {
  std::vector<int> distances = distancesToSink();
  for (; distances[source] >= 0; distances = distancesToSink())
    saturateShortestPaths(distances);
  llvm::BitVector withSink;
  for (int distance : distances)
    withSink.push_back(distance >= 0);
  return withSink;
}

} // namespace graphkiln::optimizer
