// Removes transposes over the whole graph, by moving the ops between them into the other layout.

#include "lite/Functions.h"
#include "optimize/Permutation.h"
#include "optimize/layout/Region.h"
#include "optimize/layout/Relayout.h"

namespace graphkiln::optimizer {
namespace {

constexpr int maxSweeps = 8;
/// How many regions may try one op in a sweep. This keeps the work linear.
constexpr int maxVisits = 12;

/// Decides on the regions around every transpose. Of two that touch, one waits for the next sweep.
class Sweep {
public:
  explicit Sweep(bool mayRound) : mayRound(mayRound) {}

  /// Returns whether anything changed.
  bool run(FuncOp function) {
    for (Operation &op : function.front()) {
      if (std::optional<Ints> permutation = permutationOf(&op)) {
        explore(op.getResult(0), inverse(*permutation));
        explore(op.getOperand(0), *permutation);
      }
    }
    for (Operation &op : llvm::make_early_inc_range(function.front()))
      if (auto change = changes.extract(&op))
        applyRelayout(&op, change.mapped());
    return !claimed.empty();
  }

private:
  bool admits(Operation *op) {
    bool addsUp = isa<MeanOp, SumOp, ReduceProdOp>(op);
    if (addsUp && (!mayRound || isQuantized(op->getOperand(0))))
      return false;
    return visits.lookup(op) < maxVisits;
  }

  bool absorbs(Operation *user, ArrayRef<int64_t> permutation) const {
    return isa<ShapeOp>(user) || (mayRound && denseLayersAfterFlatten(user, permutation));
  }

  void explore(Value seed, const Ints &permutation) {
    if (claimed.contains(seed) || llvm::is_contained(explored[seed], permutation))
      return;
    Region region(seed, permutation, [&](Operation *op) { return admits(op); });
    bool isClaimed = false;
    for (const auto &[value, layout] : region.layouts()) {
      explored[value].push_back(layout);
      isClaimed |= claimed.contains(value);
    }
    for (Operation *op : region.ops())
      ++visits[op];
    if (isClaimed)
      return;
    auto best = region.bestChanges(
        [&](Operation *user, ArrayRef<int64_t> order) { return absorbs(user, order); });
    if (best.empty())
      return;
    changes.insert(best.begin(), best.end());
    for (Operation *op : region.ops())
      visits[op] = maxVisits;
    for (Value value : llvm::make_first_range(region.layouts()))
      claim(value);
  }

  /// The costs of a region depend on its values, and on the transposes next to them.
  void claim(Value value) {
    claimed.insert(value);
    if (auto producer = value.getDefiningOp<TransposeOp>())
      claimed.insert(producer.getInput());
    for (Operation *user : value.getUsers())
      if (isa<TransposeOp>(user))
        claimed.insert(user->getResult(0));
  }

  bool mayRound;
  llvm::DenseMap<Value, SmallVector<Ints, 1>> explored;
  llvm::DenseMap<Operation *, int> visits;
  llvm::DenseSet<Value> claimed;
  std::unordered_map<Operation *, Relayout> changes;
};

void chooseLayouts(ModuleOp module) {
  bool mayRound = !computesQuantized(module);
  for (int sweep = 0; sweep < maxSweeps; ++sweep) {
    bool changed = false;
    for (auto function : module.getOps<FuncOp>())
      changed |= Sweep(mayRound).run(function);
    if (!changed)
      return;
    applyRewrites(module, {"merge-transposes"});
    mergeDuplicatesPass.run(module);
    SmallVector<StringRef> absorbers{group::simplify};
    if (mayRound)
      absorbers.push_back("flatten-into-dense");
    applyRewrites(module, absorbers);
    removeDeadCode(module);
  }
}

} // namespace

const Pass chooseLayoutsPass("choose-layouts", "Moves ops across transposes so that those cancel",
                             chooseLayouts);

} // namespace graphkiln::optimizer
