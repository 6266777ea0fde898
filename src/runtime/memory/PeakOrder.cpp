// The best order is hard to find. A depth-first order settles the large scale, and a search then
// finds the best order within each window of neighbouring ops.

#include "runtime/MemoryPlan.h"
#include "runtime/OpOrder.h"
#include "runtime/memory/Memory.h"

namespace graphkiln::runtime {
namespace {

/// Ops of a window, one for each bit.
using OpSet = uint64_t;
constexpr size_t windowOps = 48;

/// Finishes all that an op needs before it starts on the next, beginning with the last op.
std::vector<unsigned> depthFirstOrder(const OpGraph &graph) {
  std::vector<bool> isNeeded(graph.ops.size());
  for (const auto &predecessors : graph.predecessors)
    for (unsigned predecessor : predecessors)
      isNeeded[predecessor] = true;
  std::vector<unsigned> order;
  std::vector<size_t> visited(graph.ops.size());
  std::vector<bool> isReached(graph.ops.size());
  for (unsigned last = 0; last < graph.ops.size(); ++last) {
    for (SmallVector<unsigned> path(isNeeded[last] ? 0 : 1, last); !path.empty();) {
      unsigned op = path.back();
      if (visited[op] == graph.predecessors[op].size()) {
        order.push_back(path.pop_back_val());
      } else if (unsigned next = graph.predecessors[op][visited[op]++]; !isReached[next]) {
        isReached[next] = true;
        path.push_back(next);
      }
    }
  }
  return order;
}

class WindowSearch {
public:
  /// `lastReads` has, for each tensor, the position in the order of the last op that reads it.
  WindowSearch(const OpGraph &graph, ArrayRef<unsigned> window, size_t end,
               const llvm::DenseMap<Value, size_t> &lastReads) {
    llvm::DenseMap<unsigned, OpSet> bits;
    llvm::DenseMap<Value, OpSet> readers;
    for (auto [i, index] : llvm::enumerate(window)) {
      bits[index] = OpSet{1} << i;
      for (Value operand : graph.ops[index]->getOperands())
        readers[operand] |= bits[index];
    }
    for (unsigned index : window) {
      Operation *op = graph.ops[index];
      Move &move = moves.emplace_back(Move{.passing = scratchBytesOf(op)});
      for (unsigned predecessor : graph.predecessors[index])
        move.needs |= bits.lookup(predecessor);
      for (Value result : op->getResults())
        (result.use_empty() ? move.passing : move.kept) += arenaBytesOf(result);
      for (Value operand : llvm::SetVector<Value>(llvm::from_range, op->getOperands()))
        if (lastReads.lookup(operand) < end)
          move.reads.push_back(
              {readers[operand], arenaBytesOf(operand), mayOverwrite(op, operand)});
    }
  }

  /// Positions in the window, in the best order that a beam of `width` finds. Of equally good
  /// orders it prefers the present one.
  SmallVector<unsigned> bestOrder(size_t width) const {
    Prefix present;
    for (unsigned i = 0; i < moves.size(); ++i)
      present = extended(present, i);
    std::vector<Prefix> beam(1);
    for (size_t length = 0; length < moves.size() && !beam.empty(); ++length)
      beam = advance(beam, width, present.peak);
    const Prefix &best = beam.empty() ? present : beam.front();
    return {best.order.begin(), best.order.begin() + moves.size()};
  }

private:
  struct Read {
    OpSet readers;
    int64_t bytes;
    bool isOverwritable;
  };
  struct Move {
    OpSet needs = 0;
    /// Bytes that stay after the op, and bytes that it holds only while it runs.
    int64_t kept = 0, passing = 0;
    /// Of the tensors that end within the window.
    SmallVector<Read, 2> reads;
  };
  /// Bytes are counted from what is held when the window begins.
  struct Prefix {
    OpSet done = 0;
    int64_t held = 0, peak = 0;
    std::array<uint8_t, windowOps> order{};
  };

  Prefix extended(Prefix prefix, unsigned next) const {
    const Move &move = moves[next];
    prefix.order[std::popcount(prefix.done)] = next;
    prefix.done |= OpSet{1} << next;
    int64_t freed = 0;
    bool isInPlace = false;
    for (const Read &read : move.reads) {
      if ((read.readers & ~prefix.done) == 0) {
        freed += read.bytes;
        isInPlace |= read.isOverwritable;
      }
    }
    prefix.peak = std::max(prefix.peak, prefix.held + (isInPlace ? 0 : move.kept + move.passing));
    prefix.held += move.kept - freed;
    return prefix;
  }

  /// The best prefixes that are one op longer and stay below `bound`.
  std::vector<Prefix> advance(ArrayRef<Prefix> beam, size_t width, int64_t bound) const {
    std::vector<Prefix> longer;
    for (const Prefix &prefix : beam)
      for (unsigned next = 0; next < moves.size(); ++next)
        if ((prefix.done >> next & 1U) == 0 && (moves[next].needs & ~prefix.done) == 0)
          if (Prefix candidate = extended(prefix, next); candidate.peak < bound)
            longer.push_back(candidate);
    llvm::stable_sort(longer, [](const Prefix &a, const Prefix &b) {
      return std::tie(a.peak, a.held) < std::tie(b.peak, b.held);
    });
    llvm::SmallDenseSet<OpSet, 16> seen;
    std::erase_if(longer, [&](const Prefix &prefix) {
      return seen.size() >= width || !seen.insert(prefix.done).second;
    });
    return longer;
  }

  std::vector<Move> moves;
};

void improveWindows(const OpGraph &graph, FuncOp function, std::vector<unsigned> &order) {
  constexpr size_t effort = 100'000;
  size_t width = std::clamp<size_t>(effort / order.size(), 1, 512);
  llvm::DenseMap<Value, size_t> lastReads;
  auto noteReads = [&](Operation *op, size_t position) {
    for (Value operand : op->getOperands())
      lastReads[operand] = position;
  };
  for (auto [position, index] : llvm::enumerate(order))
    noteReads(graph.ops[index], position);
  noteReads(function.front().getTerminator(), order.size());

  for (size_t begin = 0, end = 0; end < order.size(); begin += windowOps / 2) {
    end = std::min(begin + windowOps, order.size());
    SmallVector<unsigned> window(ArrayRef(order).slice(begin, end - begin));
    for (auto [offset, chosen] :
         llvm::enumerate(WindowSearch(graph, window, end, lastReads).bestOrder(width))) {
      order[begin + offset] = window[chosen];
      for (Value operand : graph.ops[window[chosen]]->getOperands())
        if (size_t &last = lastReads[operand]; last < end)
          last = begin + offset;
    }
  }
}

void orderForMemory(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  for (FuncOp function : module.getOps<FuncOp>()) {
    OpGraph graph(function, touchesState);
    if (graph.ops.empty())
      continue;
    std::vector<Operation *> best = graph.ops;
    int64_t least = planMemory(function, symbols).arenaBytes;
    std::vector<unsigned> given(graph.ops.size());
    std::iota(given.begin(), given.end(), 0);
    for (std::vector<unsigned> order : {given, depthFirstOrder(graph)}) {
      improveWindows(graph, function, order);
      if (order == given)
        continue;
      reorder(function, llvm::map_to_vector(order, [&](unsigned i) { return graph.ops[i]; }));
      if (MemoryPlan plan = planMemory(function, symbols); plan.arenaBytes < least) {
        least = plan.arenaBytes;
        best = std::move(plan.steps);
      }
    }
    reorder(function, best);
  }
}

} // namespace

const Pass orderForMemoryPass("order-for-memory", "Orders ops for the smallest arena",
                              orderForMemory);

} // namespace graphkiln::runtime
