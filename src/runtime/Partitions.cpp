#include "runtime/Partitions.h"

#include "builder/Builder.h"
#include "lite/Functions.h"
#include "runtime/OpOrder.h"
#include "runtime/faults/GpuFences.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// For each op, why the delegate does not run it.
std::vector<std::string> reasonsAgainst(ArrayRef<Operation *> ops, Delegate delegate) {
  Target target{delegate == Delegate::Gpu ? Device::Gpu : Device::Cpu};
  std::vector<std::string> reasons;
  bool isHidden = isHiddenFromDelegates(ops.front()->getParentOfType<FuncOp>());
  for (Operation *op : ops) {
    reasons.push_back(target.obstacleTo(op).reason);
    if (isHidden && reasons.back().empty())
      reasons.back() = "its subgraph is hidden from delegates";
  }
  return reasons;
}

/// The runtime works in rounds, which go to the delegate and to its own kernels in turn. Each takes
/// every op of its kind that is ready or becomes so. The delegate's rounds are the odd ones.
std::vector<int64_t> assignRounds(const OpGraph &graph, ArrayRef<std::string> reasons,
                                  bool delegateGoesFirst) {
  std::vector<int64_t> rounds;
  for (auto [predecessors, reason] : llvm::zip(graph.predecessors, reasons)) {
    int64_t round = delegateGoesFirst ? 1 : 0;
    for (unsigned predecessor : predecessors)
      round = std::max(round, rounds[predecessor]);
    rounds.push_back((round % 2 == 1) == reason.empty() ? round : round + 1);
  }
  return rounds;
}

int64_t countClusters(ArrayRef<int64_t> rounds) { return (*llvm::max_element(rounds) + 1) / 2; }

} // namespace

StringRef nameOf(Delegate delegate) { return delegate == Delegate::Gpu ? "gpu" : "xnnpack"; }

double Partitions::shareOf(const Cluster &cluster) const {
  if (multiplyAccumulates > 0)
    return static_cast<double>(cluster.multiplyAccumulates) /
           static_cast<double>(multiplyAccumulates);
  return static_cast<double>(cluster.ops.size()) / static_cast<double>(opCount);
}

Partitions predictPartitions(ModuleOp module, Delegate delegate) {
  Partitions partitions{delegate};
  for (FuncOp function : module.getOps<FuncOp>()) {
    OpGraph graph(function, isOrderedByRuntime);
    if (graph.ops.empty())
      continue;
    std::vector<std::string> reasons = reasonsAgainst(graph.ops, delegate);
    std::vector<int64_t> rounds = assignRounds(graph, reasons, reasons.front().empty());
    size_t first = partitions.clusters.size();
    partitions.clusters.resize(first + countClusters(rounds));
    for (auto [op, reason, round] : llvm::zip(graph.ops, reasons, rounds)) {
      if (isFence(op))
        continue;
      ++partitions.opCount;
      int64_t work = multiplyAccumulates(op);
      partitions.multiplyAccumulates = checkedAdd(partitions.multiplyAccumulates, work);
      if (!reason.empty()) {
        partitions.leftOut.emplace_back(op, std::move(reason));
        continue;
      }
      Cluster &cluster = partitions.clusters[first + round / 2];
      cluster.ops.push_back(op);
      cluster.multiplyAccumulates += work;
    }
  }
  return partitions;
}

void orderForDelegate(ModuleOp module, Delegate delegate) {
  for (FuncOp function : module.getOps<FuncOp>()) {
    OpGraph graph(function, touchesState);
    if (graph.ops.empty())
      continue;
    std::vector<std::string> reasons = reasonsAgainst(graph.ops, delegate);
    // The first op decides who begins. The delegate never loses by waiting, as more is ready then.
    std::vector<int64_t> rounds = assignRounds(graph, reasons, reasons.front().empty());
    if (auto waiting = assignRounds(graph, reasons, false);
        countClusters(waiting) < countClusters(rounds))
      rounds = std::move(waiting);
    Ints positions = sequence(0, std::ssize(graph.ops));
    llvm::stable_sort(positions, [&](int64_t a, int64_t b) { return rounds[a] < rounds[b]; });
    reorder(function, llvm::map_to_vector(positions, [&](int64_t i) { return graph.ops[i]; }));
  }
}

void copySharedConstants(ModuleOp module, const Target &target) {
  constexpr int64_t mostBytes = 1024;
  auto isLeftOut = [&](Operation *op) {
    return isOperator(op) && target.obstacleTo(op).severity != Obstacle::Severity::None;
  };
  for (FuncOp function : module.getOps<FuncOp>()) {
    for (DequantizeOp op : function.getOps<DequantizeOp>()) {
      Value shared = op.getOutput();
      if (!constantOf(op.getInput()) || bytesOf(shared) > mostBytes || shared.hasOneUse())
        continue;
      auto outside = llvm::filter_to_vector(op->getUsers(), isLeftOut);
      if (outside.empty() || outside.size() == shared.getNumUses())
        continue;
      if (std::optional<Tensor> tensor = computeConstant(shared)) {
        mlir::OpBuilder inserter(op);
        Value copy = Builder(inserter, op.getLoc()).constant(*tensor);
        for (Operation *user : outside)
          user->replaceUsesOfWith(shared, copy);
      }
    }
  }
}

} // namespace graphkiln::runtime
