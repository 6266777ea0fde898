// Ops that compute nothing.

#include "tf/lower/Interpreter.h"
#include "tf/lower/Variables.h"

namespace graphkiln::tf {
namespace {

Item passOn(const Step &step, size_t index) {
  return refVariableIn(step.item(index)) ? step.tensor(index) : step.item(index);
}

Items identity(const Step &step) {
  step.ignoreAttrs({"message", "shape", "first_n", "summarize"});
  return {passOn(step, 0)};
}

Items identityN(const Step &step) {
  return llvm::map_to_vector<1>(llvm::seq(step.items.size()),
                                [&](size_t index) { return passOn(step, index); });
}

Items refIdentity(const Step &step) { return {step.item(0)}; }

Items nothing(const Step &) { return {}; }

/// Only a rank is worth an op: without one, little else can be lowered.
Values ensureShape(const Node &node, Builder &b) {
  Value input = node.input(0);
  lite::Shape shape = lite::merge(lite::shapeOf(input), node.shapeAttr("shape"));
  return {lite::shapeOf(input).hasRank() ? input : withKnownShape(b, input, shape)};
}

Items placeholder(const Step &step) {
  refuse("it is needed, but is not among the inputs\nadd it with --input-tensor");
}

const Lowerings shapeCheckLowerings{{"EnsureShape", ensureShape, "not checked at run time"}};

const Handlers identityHandlers{
    {"Const HostConst", nullptr},
    {"Placeholder PlaceholderV2", placeholder},
    {"Identity Snapshot StopGradient PreventGradient GuaranteeConst DebugGradientIdentity DeepCopy "
     "PlaceholderWithDefault LoopCond",
     identity, HandlerEntry::Forwards},
    {"CheckNumerics CheckNumericsV2 Print", identity, HandlerEntry::Forwards,
     "only passes its input on"},
    {"IdentityN", identityN, HandlerEntry::Forwards},
    {"RefIdentity", refIdentity, HandlerEntry::Forwards},
    {"NoOp ControlTrigger DisableCopyOnRead", nothing},
    {"Assert PrintV2", nothing, HandlerEntry::Pure, "dropped"},
};

} // namespace
} // namespace graphkiln::tf
