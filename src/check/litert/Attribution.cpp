// XNNPACK reports its own kernels, which it has fused, split and added, and not the ops that they
// came from. Their order is that of the ops, so their names are enough to pair the two.

#include "check/Timing.h"
#include "lite/Functions.h"
#include "lite/Queries.h"
#include "runtime/Partitions.h"

#include "llvm/ADT/StringExtras.h"

namespace graphkiln::check {
namespace {

bool isProductKernel(StringRef kernel) {
  return kernel.contains("GEMM") ||
         (kernel.contains_insensitive("conv") && !kernel.contains("Convert"));
}

bool isProductOp(Operation *op) {
  return isa<lite::Conv2DOp, lite::DepthwiseConv2DOp, lite::TransposeConvOp, lite::FullyConnectedOp,
             lite::BatchMatMulOp>(op);
}

/// For the names that share no word with the op's.
constexpr std::array<std::pair<StringRef, StringRef>, 12> opsOfKernels{{
    {"Clamp", "RELU"},
    {"Convert", "QUANTIZE"},
    {"Copy", "CONCATENATION RESHAPE SPLIT_V SQUEEZE EXPAND_DIMS"},
    {"Sigmoid", "LOGISTIC"},
    {"Reciprocal Square Root", "RSQRT"},
    {"Square Root", "SQRT"},
    {"Hard", "HARD_SWISH"},
    {"Static Reshape", "SQUEEZE EXPAND_DIMS"},
    {"Static Slice", "STRIDED_SLICE"},
    {"Transpose", "DEPTH_TO_SPACE SPACE_TO_DEPTH"},
    {"Mean", "AVERAGE_POOL_2D"},
    {"Sum", "MEAN"},
}};

bool computes(StringRef kernel, Operation *op) {
  if (isProductKernel(kernel) || isProductOp(op))
    return isProductKernel(kernel) && isProductOp(op);
  std::string name(lite::displayName(op));
  StringRef firstWord = StringRef(name).split('_').first;
  return kernel.split('(').first.contains_insensitive(firstWord) ||
         llvm::any_of(opsOfKernels, [&](const auto &row) {
           return kernel.starts_with(row.first) &&
                  (row.second.contains(name) || StringRef(name).contains(row.second));
         });
}

/// The ops of a subgraph that XNNPACK has taken, in the order in which it runs them.
class DelegatedOps {
public:
  explicit DelegatedOps(std::vector<Operation *> ops) : ops(std::move(ops)) {}

  /// A kernel that fits no op prepares for the next product, or is a part of the latest op.
  Operation *opOf(const KernelRun &run) {
    if (ops.empty())
      return nullptr;
    Operation *op = advance(run.name);
    // The body of a loop starts again.
    if (!op && run.position == 0 && llvm::none_of(ArrayRef(ops).drop_front(next), isProductOp)) {
      next = 0;
      op = advance(run.name);
    }
    bool prepares = run.name.starts_with("Convert") || run.name.starts_with("Pack");
    return op ? op : ops[next < ops.size() && (prepares || next == 0) ? next : next - 1];
  }

private:
  Operation *advance(StringRef kernel) {
    constexpr size_t mostFused = 16;
    for (size_t i = next; i < ops.size() && (i < next + mostFused || isProductKernel(kernel));
         ++i) {
      if (computes(kernel, ops[i])) {
        next = i + 1;
        return ops[i];
      }
      if (isProductOp(ops[i]))
        break;
    }
    return nullptr;
  }

  std::vector<Operation *> ops;
  size_t next = 0;
};

} // namespace

llvm::DenseMap<Operation *, double> secondsByOp(ModuleOp module, ArrayRef<KernelRun> runs) {
  std::vector<std::vector<Operation *>> subgraphs;
  for (FuncOp function : module.getOps<FuncOp>()) {
    subgraphs.emplace_back();
    for (Operation &op : function.getOps())
      if (lite::isOperator(&op))
        subgraphs.back().push_back(&op);
  }
  llvm::DenseMap<Operation *, double> seconds;
  auto known = llvm::make_filter_range(runs, [&](const KernelRun &run) {
    return run.subgraph >= 0 && run.subgraph < std::ssize(subgraphs);
  });
  for (const KernelRun &run : known)
    if (run.name.empty() && static_cast<size_t>(run.position) < subgraphs[run.subgraph].size())
      seconds[subgraphs[run.subgraph][run.position]] += run.seconds;

  llvm::DenseMap<Operation *, size_t> clusterOf;
  runtime::Partitions partitions = runtime::predictPartitions(module, runtime::Delegate::Xnnpack);
  for (auto [number, cluster] : llvm::enumerate(partitions.clusters))
    for (Operation *op : cluster.ops)
      clusterOf[op] = number;
  std::vector<DelegatedOps> delegated;
  for (std::vector<Operation *> ops : subgraphs) {
    // Weights are decoded once, when the file is loaded.
    std::erase_if(ops, [&](Operation *op) {
      return seconds.contains(op) || llvm::all_of(op->getOperands(), lite::constantOf);
    });
    llvm::stable_sort(
        ops, [&](Operation *a, Operation *b) { return clusterOf.lookup(a) < clusterOf.lookup(b); });
    delegated.emplace_back(std::move(ops));
  }
  for (const KernelRun &run : known)
    if (Operation *op = run.name.empty() ? nullptr : delegated[run.subgraph].opOf(run))
      seconds[op] += run.seconds;

  llvm::DenseMap<Operation *, double> ofFunctions;
  for (auto [op, own] : seconds)
    ofFunctions[op->getParentOp()] += own;
  mlir::SymbolTable symbols(module);
  for (auto &[op, own] : seconds)
    for (FuncOp callee : lite::calleesOf(op, symbols))
      own = std::max(own - ofFunctions.lookup(callee), 0.0);
  return seconds;
}

} // namespace graphkiln::check
