#include "report/Account.h"

#include "lite/Values.h"
#include "runtime/Work.h"

#include "llvm/Support/Format.h"

namespace graphkiln {
namespace {

std::string formatShare(double share) { return text(llvm::format("%.1f%%", 100 * share)); }

std::string summarizeClusters(const runtime::Partitions &partitions) {
  constexpr size_t mostShares = 4;
  if (partitions.clusters.empty())
    return "takes no op";
  std::string clusters = counted(partitions.clusters.size(), "cluster");
  if (partitions.leftOut.empty())
    return text("takes every op, in ", clusters);
  auto shares = llvm::map_to_vector(partitions.clusters, [&](const runtime::Cluster &cluster) {
    return partitions.shareOf(cluster);
  });
  llvm::sort(shares, std::greater());
  return text(
      "takes ", partitions.opCount - std::ssize(partitions.leftOut), " of ",
      counted(partitions.opCount, "op"), ", in ", clusters, " with ",
      llvm::join(llvm::map_range(ArrayRef(shares).take_front(mostShares), formatShare), ", "),
      shares.size() > mostShares ? ", ..." : "", " of the ",
      partitions.multiplyAccumulates > 0 ? "multiply-accumulates" : "ops");
}

SummaryLines summarizePartitions(const runtime::Partitions &partitions) {
  constexpr size_t mostReasons = 3;
  SummaryLines lines{{nameOf(partitions.delegate).str(), summarizeClusters(partitions)}};
  std::map<std::string, int64_t> counts;
  for (const auto &[op, reason] : partitions.leftOut)
    ++counts[text(StringRef(quote(lite::displayName(op))).trim('\''), ": ", reason)];
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  llvm::stable_sort(sorted, [](const auto &a, const auto &b) { return a.second > b.second; });
  int64_t rest = std::ssize(partitions.leftOut);
  for (const auto &[reason, count] : ArrayRef(sorted).take_front(mostReasons)) {
    lines.emplace_back("left out", text(count, ' ', reason));
    rest -= count;
  }
  if (rest > 0)
    lines.emplace_back("left out", text(rest, " more, which --report lists"));
  return lines;
}

} // namespace

void describePartitions(Account &account, ModuleOp module, const runtime::Partitions &partitions) {
  namespace json = llvm::json;
  struct Place {
    size_t subgraph, index;
  };
  llvm::DenseMap<Operation *, Place> places;
  for (auto [subgraph, function] : llvm::enumerate(module.getOps<FuncOp>()))
    for (auto [index, op] : llvm::enumerate(runtime::operatorsOf(function)))
      places[op] = {subgraph, index};

  json::Array clusters;
  for (const runtime::Cluster &cluster : partitions.clusters)
    clusters.push_back(
        json::Object{{"subgraph", places[cluster.ops.front()].subgraph},
                     {"ops", json::Array(llvm::map_range(
                                 cluster.ops, [&](Operation *op) { return places[op].index; }))},
                     {"multiply_accumulates", cluster.multiplyAccumulates},
                     {"share", partitions.shareOf(cluster)}});
  json::Array leftOut;
  for (const auto &[op, reason] : partitions.leftOut)
    leftOut.push_back(json::Object{{"subgraph", places[op].subgraph},
                                   {"index", places[op].index},
                                   {"op", jsonText(lite::displayName(op))},
                                   {"name", jsonText(lite::sourceName(op->getLoc()))},
                                   {"reason", reason}});
  llvm::append_range(account.summary, summarizePartitions(partitions));
  account.report["partitions"] = json::Object{{"delegate", nameOf(partitions.delegate)},
                                              {"clusters", std::move(clusters)},
                                              {"left_out", std::move(leftOut)}};
}

} // namespace graphkiln
