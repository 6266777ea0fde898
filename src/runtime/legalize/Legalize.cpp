#include "runtime/legalize/Legalize.h"

#include "builder/Unsupported.h"
#include "lite/Functions.h"
#include "lite/Pass.h"
#include "runtime/faults/Outputs.h"
#include "runtime/legalize/KernelLimits.h"

namespace graphkiln {

using namespace lite;

namespace {

/// Why the runtime cannot run `op`; empty if it can.
std::string obstacleTo(Operation *op) {
  const OpInfo *info = infoOf(op);
  if (!info)
    return "";
  if (Type type = runtime::rejectedType(op))
    return text("LiteRT has no kernel for ", isQuantized(type) ? "quantized " : "", dtypeOf(type));
  if (isa<CastOp>(op) && !info->takes(elementTypeOf(op->getResult(0))))
    return text("LiteRT cannot convert to ", dtypeOf(op->getResult(0)));
  if (runtime::exceedsRank(op))
    return text("LiteRT's kernel takes at most ", info->maxRank, " axes");
  if (runtime::exceedsBroadcastRank(op))
    return text("LiteRT's kernel broadcasts at most ", info->maxBroadcastRank, " axes");
  return "";
}

void refuseIllegalOps(ModuleOp module) {
  UnsupportedOps leftovers;
  for (FuncOp function : module.getOps<FuncOp>())
    for (Operation &op : function.front())
      if (std::string obstacle = obstacleTo(&op); !obstacle.empty())
        leftovers.add(displayName(&op), sourceName(op.getLoc()), obstacle);
  leftovers.throwIfAny();
}

const Pass pass("check-kernels", "Refuse the ops that LiteRT's kernels cannot run",
                refuseIllegalOps);

} // namespace

void legalize(ModuleOp module) {
  if (!module->hasAttr("lite.from_tflite")) {
    // Each rewrite reshapes its result back, which the next one often undoes.
    if (applyRewrites(module, {"legalize"}))
      applyRewrites(module, {"simplify-reshapes"});
    removeDeadCode(module);
    refuseIllegalOps(module);
  }
  for (FuncOp function : module.getOps<FuncOp>())
    runtime::separateOutputs(function);
}

} // namespace graphkiln
