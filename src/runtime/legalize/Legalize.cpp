#include "runtime/legalize/Legalize.h"

#include "lite/Functions.h"
#include "runtime/faults/Outputs.h"
#include "runtime/legalize/KernelLimits.h"
#include "support/Unsupported.h"

namespace graphkiln {

using namespace lite;

namespace {

void refuseIllegalOps(ModuleOp module) {
  UnsupportedOps leftovers;
  for (FuncOp function : module.getOps<FuncOp>())
    for (Operation &op : function.front()) {
      if (runtime::rejectedType(&op) ||
          (isa<CastOp>(op) && !CastOp::info().takes(elementTypeOf(op.getResult(0)))))
        leftovers.add(displayName(&op), sourceName(op.getLoc()), runtime::whyBeyondTypes(&op));
      else if (runtime::exceedsRank(&op))
        leftovers.add(displayName(&op), sourceName(op.getLoc()), runtime::whyBeyondRank(&op));
    }
  leftovers.throwIfAny();
}

const Pass pass("check-kernels", "Refuse the ops that LiteRT's kernels cannot run",
                refuseIllegalOps);

} // namespace

void legalize(ModuleOp module, KernelSet kernels) {
  SmallVector<StringRef> groups{"legalize"};
  if (kernels == KernelSet::Portable)
    groups.push_back(runtime::group::limits);
  // Each rewrite reshapes its result back, which the next one often undoes.
  if (applyRewrites(module, groups))
    applyRewrites(module, {"simplify-reshapes"});
  removeDeadCode(module);
  if (kernels == KernelSet::Portable)
    refuseIllegalOps(module);
  runtime::onEachFunction<runtime::separateOutputs>(module);
}

} // namespace graphkiln
