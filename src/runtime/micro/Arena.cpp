#include "lite/Functions.h"
#include "runtime/OpOrder.h"
#include "runtime/memory/Memory.h"
#include "runtime/micro/Micro.h"
#include "runtime/rules/Rules.h"
#include "runtime/split/Search.h"
#include "support/Job.h"

#include <ranges>

namespace graphkiln::runtime {
using namespace lite;

namespace {

FuncOp microEntry(ModuleOp module) { return entryFunctions(module).front(); }

MemoryPlan planOf(ModuleOp module) {
  return planMemory(microEntry(module), mlir::SymbolTable(module));
}

int64_t multiplyAccumulatesIn(ModuleOp module) {
  int64_t total = 0;
  for (Operation *op : opsWhere(module, isOperator))
    total = checkedAdd(total, multiplyAccumulates(op));
  return total;
}

// batch_matmul(a, b)  ->  batch_matmul(a, transpose(b)) [adj_y],  and likewise without adj_x
// The kernel would keep a transposed copy for good, where a TRANSPOSE only borrows its memory.
void transposeOutsideProducts(ModuleOp module, bool onlyConstants) {
  for (Operation *op : opsWhere(module, llvm::IsaPred<BatchMatMulOp>)) {
    mlir::OpBuilder inserter(op);
    Builder b(inserter, op->getLoc());
    for (auto [index, option] : llvm::enumerate(std::array{"adj_x", "adj_y"})) {
      Value operand = op->getOperand(index);
      bool wanted = index == 1;
      if ((intOption(op, option) != 0) == wanted || (onlyConstants && !constantOf(operand)) ||
          (isQuantized(operand) && !gridOf(operand)))
        continue;
      op->setOperand(index, b.moveAxis(operand, -1, -2));
      op->setAttr(option, inserter.getBoolAttr(wanted));
    }
  }
  removeDeadCode(module);
}

class ArenaFitter {
public:
  ArenaFitter(ModuleOp module, const Target &target, const ArenaOptions &options)
      : module(module), target(target), options(options),
        bound(static_cast<int64_t>(
            std::min(options.mostBytes.value_or(mostMicroBytes), mostMicroBytes))) {}

  Arena fit(bool isQuantized) {
    if (anyOp(module, llvm::IsaPred<BatchMatMulOp>)) {
      transposeOutsideProducts(module, true);
      changeIfSmaller([](ModuleOp copy) { transposeOutsideProducts(copy, false); });
    }
    order();
    Arena arena;
    if (Layout unsplit = layOut(module); unsplit.bytes > bound)
      arena.splitting = split(unsplit.bytes, isQuantized);
    MemoryPlan plan = planOf(module);
    arena.hasPlan = layOut(module).hasPlan;
    arena.narrow = arenaNeedOf(module, Word::Bits32, arena.hasPlan ? &plan : nullptr);
    arena.wide = arenaNeedOf(module, Word::Bits64, arena.hasPlan ? &plan : nullptr);
    if (arena.hasPlan)
      embedMemoryPlan(module, plan);
    else if (options.plan == PlanUse::IfNeeded)
      arena.savedByPlan = arena.narrow.whole - arenaNeedOf(module, Word::Bits32, &plan).whole;
    return arena;
  }

private:
  struct Layout {
    int64_t bytes = std::numeric_limits<int64_t>::max();
    bool hasPlan = false;
  };

  Layout layOut(ModuleOp candidate) const {
    Layout own;
    if (options.plan != PlanUse::Always)
      own.bytes = arenaNeedOf(candidate, Word::Bits32).whole;
    if (options.plan == PlanUse::Never || own.bytes <= bound)
      return own;
    MemoryPlan plan = planOf(candidate);
    int64_t planned = arenaNeedOf(candidate, Word::Bits32, &plan).whole;
    return planned < own.bytes ? Layout{planned, true} : own;
  }

  void changeIfSmaller(function_ref<void(ModuleOp)> change) {
    OwnedModule copy = module.clone();
    change(*copy);
    if (layOut(*copy).bytes < layOut(module).bytes)
      change(module);
  }

  /// The pass goes by an offline plan, and the interpreter's planner may like its order less.
  void order() {
    auto orders = [&] { return llvm::map_to_vector(module.getOps<FuncOp>(), operatorsOf); };
    auto impose = [&](ArrayRef<std::vector<Operation *>> chosen) {
      for (auto [function, ops] : llvm::zip_equal(module.getOps<FuncOp>(), chosen))
        reorder(function, ops);
    };
    auto given = orders();
    orderForMemoryPass.run(module);
    auto found = orders();
    if (found == given)
      return;
    Layout ordered = layOut(module);
    impose(given);
    if (Layout before = layOut(module); ordered.bytes <= before.bytes || before.bytes > bound)
      impose(found);
  }

  struct Outcome {
    SplitPlan plan;
    int64_t bytes = Layout().bytes;
    /// How far the arena of a 64-bit device is over the bound.
    int64_t wideExcess = 0;
  };

  Outcome tryOut(const SplitPlan &plan) const {
    OwnedModule copy = ModuleOp(module).clone();
    applySplits(microEntry(*copy), plan.splits);
    for (Operation *op : operatorsOf(microEntry(*copy)))
      if (target.obstacleTo(op).severity != Obstacle::Severity::None)
        return {};
    Layout layout = layOut(*copy);
    MemoryPlan offsets = layout.hasPlan ? planOf(*copy) : MemoryPlan();
    return {plan, layout.bytes, arenaNeedOf(*copy, Word::Bits64, &offsets).whole - bound};
  }

  Splitting split(int64_t unsplitBytes, bool isQuantized) {
    if (!options.mostBytes || std::cmp_greater(unsplitBytes, mostMicroBytes))
      refuse(unsplitBytes, unsplitBytes, isQuantized);
    auto [plan, bytes, wideExcess] = bestSplits();
    if (bytes > bound)
      refuse(unsplitBytes, std::min(bytes, unsplitBytes), isQuantized);
    int64_t ops = countOperators(module);
    int64_t work = multiplyAccumulatesIn(module);
    Splitting splitting{unsplitBytes, applySplits(microEntry(module), plan.splits)};
    removeDeadCode(module);
    splitting.addedOps = countOperators(module) - ops;
    splitting.repeatedWork =
        static_cast<double>(std::max<int64_t>(multiplyAccumulatesIn(module) - work, 0)) /
        static_cast<double>(std::max<int64_t>(work, 1));
    return splitting;
  }

  /// The plan within the bound that repeats the least work; of such plans, one that also lets the
  /// file be tried in the same arena on a desktop. Else the plan for the least arena, which does
  /// not depend on the bound, so that a conversion with its figure finds it again.
  Outcome bestSplits() const {
    constexpr size_t mostTrials = 8;
    Outcome best;
    std::map<int64_t, SplitPlan> byEstimate;
    int64_t hope = bound - arenaNeedOf(module, Word::Bits32).kept;
    auto estimateOf = [](const SplitPlan &plan) { return plan.cost.peak + plan.cost.records; };
    auto mayGain = [&](int64_t work) {
      return best.bytes > bound ||
             std::pair(work, false) < std::pair(best.plan.cost.work, best.wideExcess > 0);
    };
    auto consider = [&](const SplitPlan &plan) {
      int64_t estimate = estimateOf(plan);
      byEstimate.emplace(estimate, plan);
      bool isLevel = best.bytes <= bound && plan.cost.work == best.plan.cost.work;
      if (estimate > hope || !mayGain(plan.cost.work) ||
          (isLevel && estimate > estimateOf(best.plan) - best.wideExcess))
        return;
      if (Outcome outcome = tryOut(plan); outcome.bytes > bound)
        hope = estimate - 1 - std::min((outcome.bytes - bound) / 4, estimate / 32);
      else if (!isLevel || outcome.wideExcess <= 0)
        best = std::move(outcome);
    };
    searchSplits(microEntry(module), {options.plan != PlanUse::Never, !target.runtime},
                 [&](const SplitPlan &leastWork, const SplitPlan &leanest) {
                   consider(leastWork);
                   consider(leanest);
                   return mayGain(leastWork.cost.work);
                 });
    if (best.bytes <= bound)
      return best;
    for (const auto &[estimate, plan] : byEstimate | std::views::take(mostTrials))
      if (Outcome outcome = tryOut(plan); outcome.bytes < best.bytes)
        best = std::move(outcome);
    return best;
  }

  [[noreturn]] void refuse(int64_t unsplitBytes, int64_t leastBytes, bool isQuantized) const {
    std::string message =
        text("the model needs an arena of ", unsplitBytes, " bytes, more than ",
             options.mostBytes ? text("--max-arena ", *options.mostBytes) : "Micro can address");
    if (options.mostBytes)
      message += text("\nthe smallest that would do is --max-arena ", leastBytes,
                      leastBytes < unsplitBytes ? ", with layers computed in parts" : "");
    message +=
        text("\nthe interpreter's records and state take ", arenaNeedOf(module, Word::Bits32).kept,
             " bytes, for ", counted(countOperators(module), "op"));
    MemoryPlan plan = planOf(module);
    auto largest = std::ranges::max_element(plan.tensors, {}, &PlannedTensor::bytes);
    if (largest == plan.tensors.end())
      throwError(ErrorKind::Check, message);
    Value tensor = largest->value;
    message += text("\nthe largest tensor is ", quote(sourceName(tensor.getLoc())), ", ",
                    dtypeOf(tensor), shapeOf(tensor), ", of ", largest->bytes, " bytes");
    if (dtypeOf(tensor) == DType::Float32)
      message += text("\ntry ", isQuantized ? "" : "--quantize int8 ", "--io-type int8");
    throwError(ErrorKind::Check, message);
  }

  ModuleOp module;
  const Target &target;
  const ArenaOptions &options;
  int64_t bound;
};

} // namespace

Arena arrangeArena(ModuleOp module, const Target &target, const ArenaOptions &options,
                   bool isQuantized) {
  Phase phase("arrange");
  return ArenaFitter(module, target, options).fit(isQuantized);
}

} // namespace graphkiln::runtime
