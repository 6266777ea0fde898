#include "optimize/Optimize.h"

#include "lite/Functions.h"
#include "optimize/Match.h"
#include "support/Job.h"

namespace graphkiln::optimizer {
namespace {

/// Real models settle in two or three.
constexpr int maxRounds = 8;

/// Returns whether another round may find more.
bool runRound(ModuleOp module, ArrayRef<StringRef> groups) {
  throwIfCancelled();
  int64_t before = countOperators(module);
  propagateIntoSubgraphsPass.run(module);
  pruneSubgraphsPass.run(module);
  inferShapesPass.run(module);
  narrowIndicesPass.run(module);
  shareSizesPass.run(module);
  mergeDuplicatesPass.run(module);
  bool fired = applyRewrites(module, groups);
  mergeDuplicatesPass.run(module);
  removeDeadCode(module);
  chooseLayoutsPass.run(module);
  return fired || countOperators(module) != before;
}

void runToEnd(ModuleOp module) {
  removeDeadCode(module);
  bool mayRound = !computesQuantized(module);
  SmallVector<StringRef> groups{group::simplify};
  if (mayRound) {
    applyRewrites(module, {group::recognize});
    groups.append({group::recognize, group::fuse});
  }
  for (int round = 0; round < maxRounds; ++round)
    if (!runRound(module, groups))
      break;

  groups.push_back(group::simplifyLate);
  if (mayRound)
    groups.push_back(group::fuseLate);
  applyRewrites(module, groups);
  if (mayRound)
    applyRewrites(module, {group::fuseLast});

  mergeDuplicatesPass.run(module);
  removeDeadCode(module);
  for (auto function : module.getOps<FuncOp>())
    refreshFunctionType(function);
}

const Pass wholePass("optimize", "Runs the whole optimiser", runToEnd);

} // namespace
} // namespace graphkiln::optimizer

void graphkiln::optimize(ModuleOp module) { optimizer::wholePass.run(module); }
