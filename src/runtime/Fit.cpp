#include "lite/Functions.h"
#include "runtime/Arrange.h"
#include "runtime/faults/Outputs.h"
#include "runtime/legalize/KernelLimits.h"
#include "runtime/rewrites/Groups.h"
#include "support/Job.h"
#include "support/Unsupported.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

using Severity = Obstacle::Severity;

/// A rewrite on trial. It builds its ops before the matched one, which stays until `keep`.
class Trial final : public mlir::PatternRewriter {
public:
  explicit Trial(Operation *root)
      : PatternRewriter(root->getContext()), root(root), before(root->getPrevNode()) {}
  Trial(const Trial &) = delete;
  Trial &operator=(const Trial &) = delete;
  ~Trial() override {
    while (root && root->getPrevNode() != before)
      root->getPrevNode()->erase();
  }

  /// Whether the rewrite applies, and gives results of the right types.
  bool run(const Rewrite &rewrite) {
    Rewriter rewriter(*this, root);
    return mlir::succeeded(rewrite.body(root, rewriter)) &&
           llvm::equal(results->getOperands(), root->getResults(),
                       [](Value a, Value b) { return elementTypeOf(a) == elementTypeOf(b); });
  }

  std::vector<Operation *> newOperators() const {
    std::vector<Operation *> ops;
    for (Operation *op = root->getPrevNode(); op != before; op = op->getPrevNode())
      if (isOperator(op))
        ops.push_back(op);
    std::ranges::reverse(ops);
    return ops;
  }

  void keep() {
    root->replaceAllUsesWith(results->getOperands());
    results->erase();
    std::exchange(root, nullptr)->erase();
  }

  using PatternRewriter::replaceOp;
  void replaceOp(Operation *op, ValueRange values) override {
    results =
        mlir::UnrealizedConversionCastOp::create(*this, op->getLoc(), mlir::TypeRange(), values);
  }

private:
  Operation *root;
  Operation *before;
  /// Uses the new results, and so follows them when they are replaced in their turn.
  Operation *results = nullptr;
};

class Fitter {
public:
  Fitter(const Target &target, const FitOptions &options) : target(target), options(options) {
    std::vector<const Rewrite *> all = allRewrites();
    llvm::erase_if(all,
                   [](const Rewrite *r) { return currentJob().disabledPasses.contains(r->name); });
    llvm::stable_sort(all,
                      [](const Rewrite *a, const Rewrite *b) { return a->benefit > b->benefit; });
    auto add = [&](StringRef group, bool mayCost) {
      for (const Rewrite *rewrite : all)
        if (rewrite->group == group)
          attempts.push_back({rewrite, mayCost});
    };
    add(group::limits, true);
    add(group::forms, false);
    if (options.mayChangeWeights)
      add(group::weights, true);
    add(group::forms, true);
    if (options.mayUseFloat)
      add(group::floats, true);
  }

  /// Returns whether the op was replaced.
  bool fit(Operation *op) {
    Obstacle obstacle = target.obstacleTo(op);
    if (!infoOf(op) || !matters(obstacle.severity))
      return false;
    std::string name = displayName(op);
    fired.clear();
    improve(op, obstacle.severity, 0, true);
    for (const Rewrite *rewrite : fired) {
      ++currentJob().rewritesFired[rewrite->name];
      if (rewrite->group == group::floats)
        warn(text("a quantised ", name, " runs in float, as ", obstacle.reason));
    }
    return !fired.empty();
  }

private:
  struct Attempt {
    const Rewrite *rewrite;
    /// Whether it, or what repairs its ops in turn, may cost size or speed.
    bool mayCost;
  };

  bool matters(Severity severity) const {
    return options.forDelegate ? severity != Severity::None : severity == Severity::Unloadable;
  }

  Severity severityOfNew(Operation *op) const {
    if (rejectedType(op) || exceedsRank(op))
      return Severity::Unloadable;
    // Such reshapes cancel out once the neighbours have lost their ranks too.
    if (target.device == Device::Gpu && isa<ReshapeOp>(op) && highestRank(op) > portableRank)
      return Severity::None;
    return target.obstacleTo(op).severity;
  }

  /// On the CPU, more ops pay only where they join two clusters.
  size_t mostOpsFor(Operation *op, Severity severity) const {
    if (target.device != Device::Cpu || severity != Severity::Declined)
      return std::numeric_limits<size_t>::max();
    auto isTaken = [&](Operation *other) {
      return other && isOperator(other) && target.obstacleTo(other).severity == Severity::None;
    };
    bool joins =
        llvm::any_of(op->getUsers(), isTaken) &&
        llvm::any_of(op->getOperands(), [&](Value v) { return isTaken(v.getDefiningOp()); });
    return joins ? 2 + op->getNumResults() : 1;
  }

  /// Returns the worst obstacle of the ops that stand in the place of `op` afterwards.
  Severity improve(Operation *op, Severity severity, int depth, bool mayCost) {
    constexpr int deepest = 4;
    if (!matters(severity) || depth > deepest)
      return severity;
    for (Attempt attempt : attempts) {
      const Rewrite *rewrite = attempt.rewrite;
      bool isAllowed =
          severity == Severity::Unloadable && (mayCost || rewrite->group == group::limits);
      if ((attempt.mayCost && !isAllowed) ||
          (!rewrite->rootName.empty() && rewrite->rootName != op->getName().getStringRef()))
        continue;
      size_t firedBefore = fired.size();
      if (std::optional<Severity> outcome =
              tryRewrite(*rewrite, op, severity, depth, mayCost && attempt.mayCost)) {
        fired.push_back(rewrite);
        return *outcome;
      }
      fired.resize(firedBefore);
    }
    return severity;
  }

  std::optional<Severity> tryRewrite(const Rewrite &rewrite, Operation *op, Severity severity,
                                     int depth, bool mayCost) {
    Trial trial(op);
    if (!trial.run(rewrite))
      return std::nullopt;
    Severity worst = Severity::None;
    for (Operation *part : trial.newOperators()) {
      worst = std::max(worst, improve(part, severityOfNew(part), depth + 1, mayCost));
      if (worst >= severity)
        return std::nullopt;
    }
    if (trial.newOperators().size() > mostOpsFor(op, severity))
      return std::nullopt;
    trial.keep();
    return worst;
  }

  const Target &target;
  const FitOptions &options;
  std::vector<Attempt> attempts;
  /// For the op at hand.
  std::vector<const Rewrite *> fired;
};

} // namespace

void fitToTarget(ModuleOp module, const Target &target, const FitOptions &options) {
  Fitter fitter(target, options);
  bool changed = false;
  for (FuncOp function : module.getOps<FuncOp>()) {
    for (Operation *op : operatorsOf(function)) {
      throwIfCancelled();
      changed |= fitter.fit(op);
    }
  }
  if (!changed)
    return;
  applyRewrites(module, {"simplify-reshapes"});
  removeDeadCode(module);
  for (FuncOp function : module.getOps<FuncOp>()) {
    separateOutputs(function);
    refreshFunctionType(function);
  }
}

bool mayChangeRounding(ModuleOp module, const Target &target) {
  auto isAtRisk = [&](Operation *op) {
    return llvm::any_of(tensorsOf(op), [](Value tensor) { return isQuantized(tensor); }) &&
           target.obstacleTo(op).severity == Severity::Unloadable;
  };
  return llvm::any_of(module.getOps<FuncOp>(), [&](FuncOp function) {
    return llvm::any_of(operatorsOf(function), isAtRisk);
  });
}

void refuseUnloadable(ModuleOp module, const Target &target) {
  UnsupportedOps leftovers;
  for (FuncOp function : module.getOps<FuncOp>())
    for (Operation *op : operatorsOf(function))
      if (Obstacle obstacle = target.obstacleTo(op); obstacle.severity == Severity::Unloadable)
        leftovers.add(displayName(op), sourceName(op->getLoc()), obstacle.reason);
  Release needed = oldestRuntime(module);
  leftovers.throwIfAny(target.runtime && needed > *target.runtime
                           ? text("the model cannot be made for runtime ", target.runtime->str(),
                                  "; try --runtime ", needed.str())
                       : target.device == Device::Micro
                           ? "LiteRT for Microcontrollers cannot run these; --output-tensor cuts a "
                             "graph before them"
                           : "LiteRT cannot run these");
}

} // namespace graphkiln::runtime
