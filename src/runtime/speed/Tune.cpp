#include "lite/Functions.h"
#include "lite/Pass.h"
#include "optimize/Match.h"
#include "runtime/speed/Tuner.h"
#include "support/Job.h"

namespace graphkiln::runtime {
namespace {

struct TuningStep {
  Pass pass;
  Tuner::Rule rule;
  /// The least that allows it.
  Goal goal;
};

/// For `graphkiln-opt`, whose small cases are to reach every form.
template <Tuner::Rule rule> void tuneAlone(ModuleOp module) {
  Target target;
  Tuner(module, target, {.ignoresCosts = true}).apply("", rule);
}

template <Tuner::Rule rule>
TuningStep tuningStep(const char *name, const char *summary, Goal goal = Goal::Size) {
  return {{name, summary, tuneAlone<rule>}, rule, goal};
}

const TuningStep tuningSteps[]{
    tuningStep<computeOnlyWhatIsRead>("compute-what-is-read",
                                      "Moves a slice before the ops that it wastes"),
    tuningStep<strideEarlier>("stride-earlier", "Skips the pixels that a later stride would"),
    tuningStep<repeatChannels>("repeat-channels", "Runs a depthwise layer without its multiplier"),
    tuningStep<splitDepthwise>("split-depthwise", "Runs a large depthwise kernel in pieces"),
    tuningStep<convolveThenInterleave>("interleave-transposed",
                                       "Runs a transposed convolution as plain ones"),
    tuningStep<joinSiblings>("join-siblings", "Runs layers that read one tensor as one"),
    tuningStep<foldPatchColumns>("fold-patch-columns", "Reads each row of a patch as one tap"),
    tuningStep<convolveColumnsApart>("convolve-columns-apart",
                                     "Widens a convolution with few results"),
    tuningStep<resizeByJoining>("resize-by-joining", "Repeats pixels by concatenation"),
    tuningStep<delegateInFloat>("delegate-in-float",
                                "Runs an int8 op in float where only that has a fast kernel"),
    tuningStep<useWinograd>("winograd", "Runs a float convolution by Winograd's method",
                            Goal::Speed)};

Tuning runSteps(ModuleOp module, const Target &target, const TuneOptions &options) {
  Tuner tuner(module, target, options);
  // A file without floats may be meant for a device without them.
  tuner.options.integerOnly |= !lite::anyOp(module, [](Operation *op) {
    return llvm::any_of(op->getOperands(), lite::isFloat32) ||
           llvm::any_of(op->getResults(), lite::isFloat32);
  });
  for (const TuningStep &step : tuningSteps)
    if (step.goal <= options.goal && !currentJob().disabledPasses.contains(step.pass.name))
      tuner.apply(step.pass.name, step.rule);
  if (tuner.outcome.replaced > 0)
    lite::removeDeadCode(module);
  return tuner.outcome;
}

const Pass tunePass("tune-for-xnnpack", "Runs every pass that picks a faster form for XNNPACK",
                    [](ModuleOp module) { runSteps(module, {}, {}); });

} // namespace

Tuning tuneForXnnpack(ModuleOp module, const Target &target, const TuneOptions &options) {
  constexpr lite::Release firstWithXnnpack{2, 3};
  if (target.device != Device::Cpu || (target.runtime && *target.runtime < firstWithXnnpack) ||
      currentJob().disabledPasses.contains(tunePass.name) ||
      (options.keepsSteps && optimizer::computesQuantized(module)))
    return {};
  Phase phase(tunePass.name);
  return runSteps(module, target, options);
}

} // namespace graphkiln::runtime
