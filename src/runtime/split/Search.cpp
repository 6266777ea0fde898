// For a given peak, each op that holds more must lie in a split that holds less. The cheapest such
// cover is a shortest path along the ops.

#include "runtime/split/Search.h"

#include "lite/Functions.h"
#include "runtime/MemoryPlan.h"
#include "runtime/memory/Memory.h"
#include "runtime/rules/Rules.h"
#include "support/Job.h"

#include <deque>

namespace graphkiln::runtime {
using namespace lite;

namespace {

class SplitSearch {
public:
  SplitSearch(FuncOp function, const SplitOptions &options)
      : options(options), ops(operatorsOf(function)), held(ops.size() + 1), peaks(ops.size()) {
    measureOps(function);
    for (size_t last : llvm::seq(ops.size()))
      if (ops[last]->getNumResults() == 1)
        for (int64_t axis : axesOf(ops[last]->getResult(0)))
          addRuns(last, axis);
  }

  int64_t highestPeak() const { return peaks.empty() ? 0 : *llvm::max_element(peaks); }
  bool isExhausted() const { return effort < 0; }

  std::optional<SplitPlan> cover(int64_t most, bool sparesWork) {
    auto rank = [&](const SplitCost &cost) {
      return sparesWork ? std::pair(cost.work, cost.records) : std::pair(cost.records, cost.work);
    };
    // For each number of ops, the best cover of those, and the split that ends it.
    std::vector<std::optional<Choice>> best(ops.size() + 1);
    best.front().emplace();
    auto extend = [&](size_t from, size_t to, const Choice &step) {
      const SplitCost &before = best[from]->cost;
      SplitCost total{std::max(before.peak, step.cost.peak), before.records + step.cost.records,
                      before.work + step.cost.work};
      if (!best[to] || rank(total) < rank(best[to]->cost))
        best[to] = {total, step.split};
    };
    auto run = runs.begin();
    for (size_t last : llvm::seq(ops.size())) {
      if (best[last] && peaks[last] <= most)
        extend(last, last + 1, {{peaks[last]}});
      for (; run != runs.end() && run->last == last; ++run)
        if (best[run->first] && mayHelp(*run, most))
          for (Series &series : run->series)
            if (const Choice *choice = fewestPartsWithin(*run, series, most))
              extend(run->first, last + 1, *choice);
    }
    if (!best.back())
      return std::nullopt;
    SplitPlan plan{{}, best.back()->cost};
    for (size_t end = ops.size(); end > 0;) {
      if (best[end]->split)
        plan.splits.push_back(*best[end]->split);
      end = best[end]->split ? best[end]->split->first : end - 1;
    }
    std::ranges::reverse(plan.splits);
    return plan;
  }

private:
  struct Choice {
    SplitCost cost;
    std::optional<Split> split = {};
  };
  /// One style with ever more parts, as far as it has been tried.
  struct Series {
    SplitStyle style;
    std::vector<Choice> tried = {};
  };
  struct Run {
    size_t first, last;
    ArrayRef<SplitLayer> layers;
    /// What is held when the first part begins, and what the ops in between hold before that.
    int64_t held = 0, prelude = 0;
    SmallVector<Value, 2> spent = {};
    std::vector<Series> series = {};
  };

  void measureOps(FuncOp function) {
    for (auto [position, op] : llvm::enumerate(ops))
      for (Value operand : op->getOperands())
        lastReads[operand] = position;
    for (Value output : outputsOf(function))
      lastReads[output] = ops.size();
    for (Value input : function.getArguments())
      held.front() += lastReads.contains(input) ? arenaBytesOf(input) : 0;
    mlir::SymbolTable symbols(function->getParentOp());
    for (auto [position, op] : llvm::enumerate(ops)) {
      int64_t made = 0, kept = 0, passing = scratchBytesOf(op);
      for (Value result : op->getResults()) {
        made += arenaBytesOf(result);
        kept += result.use_empty() ? 0 : arenaBytesOf(result);
      }
      for (Value operand : llvm::SetVector<Value>(llvm::from_range, op->getOperands())) {
        if (lastReads[operand] != position)
          continue;
        kept -= arenaBytesOf(operand);
        made = options.overwrites && mayOverwrite(op, operand) ? 0 : made;
      }
      for (FuncOp callee : calleesOf(op, symbols))
        passing = std::max(passing, planMemory(callee, symbols).arenaBytes);
      peaks[position] = held[position] + made + passing;
      held[position + 1] = held[position] + kept;
    }
  }

  /// The width of an image gains nothing over a height that is no shorter.
  static Ints axesOf(Value result) {
    Ints sizes = loadedSizes(result);
    Ints axes = sequence(0, std::ssize(sizes));
    if (sizes.size() == 4 && sizes[1] >= sizes[2])
      llvm::erase(axes, 2);
    return axes;
  }

  /// A split had better take in a next op that leaves less.
  bool shrinksNext(size_t last, int64_t axis) const {
    if (last + 1 == ops.size() || held[last + 2] >= held[last + 1] || !ops[last]->hasOneUse())
      return false;
    Operation *next = ops[last + 1];
    mlir::OpOperand &use = *ops[last]->use_begin();
    if (use.getOwner() != next || next->getNumResults() != 1 ||
        axis >= loadedRank(next->getResult(0)))
      return false;
    std::optional<Reach> reach = reachOf(next, axis);
    return reach && reach->axes[use.getOperandNumber()] == axis &&
           loadedSizes(next->getResult(0))[axis] * 2 >= reach->size;
  }

  void addRuns(size_t last, int64_t axis) {
    if (effort < mostEffort / 2 || shrinksNext(last, axis))
      return;
    ArrayRef<SplitLayer> all = chains.emplace_back(layersEndingAt(ops, last, axis));
    for (size_t count = 2; count <= all.size(); ++count) {
      size_t first = all[count - 1].position;
      // A split had better begin with the op before, if that begins with less.
      if (count < all.size() && all[count].position + 1 == first && held[first - 1] < held[first])
        continue;
      runs.push_back(describeRun(all.take_front(count)));
      effort -= 8 * static_cast<int64_t>(count);
    }
  }

  Run describeRun(ArrayRef<SplitLayer> layers) const {
    Run run{layers.back().position, layers.front().position, layers};
    int64_t resultBytes = arenaBytesOf(layers.front().op->getResult(0));
    int64_t spentBytes = 0;
    for (const SplitLayer &layer : layers) {
      for (auto [operand, source] : llvm::zip_equal(layer.op->getOperands(), layer.sources)) {
        if (source >= layers.size() && isComputed(operand) && lastReads.at(operand) <= run.last &&
            !llvm::is_contained(run.spent, operand)) {
          run.spent.push_back(operand);
          spentBytes += arenaBytesOf(operand);
        }
      }
    }
    run.held = held[run.last + 1] - resultBytes + spentBytes;
    for (size_t position : llvm::seq(run.first, run.last))
      if (llvm::none_of(layers, [&](const SplitLayer &l) { return l.position == position; }))
        for (Value tensor : tensorsOf(ops[position]))
          run.prelude = std::max(run.prelude, arenaBytesOf(tensor));

    auto any = [&](auto holds) { return llvm::any_of(layers, holds); };
    bool overlaps = any([](const SplitLayer &layer) { return layer.reach.overlaps(); });
    bool copiesToPad = any([](const SplitLayer &layer) {
      return layer.reach.kind == Reach::Kind::SameWindow && layer.reach.readsZeros &&
             layer.reach.overlaps() && layer.growth < 0;
    });
    bool mayUpdate = options.overwrites && options.hasUpdateKernel && resultBytes > spentBytes &&
                     dtypeOf(layers.front().op->getResult(0)) != DType::Bool;
    for (Overlap overlap : {Overlap::Kept, Overlap::RepeatedWhereWide, Overlap::Repeated})
      for (bool keepsPadding : {false, true})
        for (bool updates : {false, true})
          if ((overlaps || overlap == Overlap::Kept) && (copiesToPad || !keepsPadding) &&
              (mayUpdate || !updates))
            run.series.push_back({{0, overlap, keepsPadding, updates}});
    return run;
  }

  /// Whether the run holds an op above the peak, and no ops at its ends that gain nothing.
  bool mayHelp(const Run &run, int64_t most) const {
    if (run.held >= most || held[run.last + 1] >= most || run.prelude >= most)
      return false;
    size_t first = run.first, last = run.last;
    for (; first <= run.last && peaks[first] <= most; ++first)
      if (held[first + 1] <= held[run.first])
        return false;
    if (first > run.last)
      return false;
    for (; peaks[last] <= most; --last)
      if (held[last] <= held[run.last + 1])
        return false;
    return true;
  }

  const Choice *fewestPartsWithin(const Run &run, Series &series, int64_t most) {
    constexpr std::array counts{2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 40, 48, 64, 96};
    const SplitLayer &last = run.layers.front();
    // One channel would make a scale for each channel a scale for all, which rounds otherwise.
    bool cutsWeights = llvm::any_of(run.layers, [](const SplitLayer &layer) {
      return isLayer(layer.op) && layer.reach.axes[1] != Reach::whole;
    });
    std::vector<Choice> &tried = series.tried;
    for (auto [index, parts] : llvm::enumerate(counts)) {
      if (index == tried.size()) {
        auto total = [&](size_t i) { return tried[i].cost.peak + tried[i].cost.records; };
        bool hasTurned = index >= 3 && total(index - 1) >= total(index - 3);
        if (hasTurned || parts * (cutsWeights ? 2 : 1) > last.size || isExhausted())
          return nullptr;
        series.style.parts = parts;
        Schedule schedule(run.layers, series.style);
        effort -= static_cast<int64_t>(schedule.length());
        SplitCost cost = schedule.cost(run.spent, options.overwrites);
        cost.peak += run.held;
        tried.push_back({cost, Split{run.first, run.last, last.axis, series.style}});
      }
      if (tried[index].cost.peak <= most)
        return &tried[index];
    }
    return nullptr;
  }

  /// In steps of schedules.
  static constexpr int64_t mostEffort = 12'000'000;
  int64_t effort = mostEffort;
  SplitOptions options;
  std::vector<Operation *> ops;
  llvm::DenseMap<Value, size_t> lastReads;
  /// The bytes that are held before each op, and while it runs.
  std::vector<int64_t> held, peaks;
  std::deque<std::vector<SplitLayer>> chains;
  /// In the order of their last ops.
  std::vector<Run> runs;
};

} // namespace

void searchSplits(FuncOp function, const SplitOptions &options,
                  function_ref<bool(const SplitPlan &, const SplitPlan &)> offer) {
  SplitSearch search(function, options);
  int64_t least = search.highestPeak();
  for (int64_t most = least; !search.isExhausted();) {
    throwIfCancelled();
    most -= most / 64 + 1;
    std::optional<SplitPlan> leastWork = search.cover(most, true);
    std::optional<SplitPlan> leanest = search.cover(most, false);
    if (most <= 0 || !leastWork || !leanest || !offer(*leastWork, *leanest))
      return;
    int64_t total = leanest->cost.peak + leanest->cost.records;
    if (total > least + least / 8)
      return;
    least = std::min(least, total);
    most = std::max(leastWork->cost.peak, leanest->cost.peak);
  }
}

int64_t applySplits(FuncOp function, ArrayRef<Split> splits) {
  std::vector<Operation *> ops = operatorsOf(function);
  int64_t count = 0;
  for (const Split &split : llvm::reverse(splits)) {
    std::vector<SplitLayer> layers = layersEndingAt(ops, split.last, split.axis);
    std::erase_if(layers, [&](const SplitLayer &layer) { return layer.position < split.first; });
    Schedule(layers, split.style).build();
    count += std::ssize(layers);
  }
  return count;
}

} // namespace graphkiln::runtime
