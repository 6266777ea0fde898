// Ops that compute nothing.

#include "import/tf/lower/Variables.h"

namespace graphkiln::tf {
namespace {

/// A reference variable stays one, so it is read where it is used. TensorFlow does the same, as the
/// result shares the variable's memory.
Items identity(const Step &step) {
  step.ignoreAttrs({"message", "shape", "first_n", "summarize"});
  return {step.item(0)};
}

Items identityN(const Step &step) { return Items(step.items); }
Items snapshot(const Step &step) { return {step.tensor(0)}; }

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
    {"Identity RefIdentity StopGradient PreventGradient GuaranteeConst DebugGradientIdentity "
     "PlaceholderWithDefault LoopCond",
     identity, HandlerEntry::Forwards},
    {"CheckNumerics CheckNumericsV2 Print", identity, HandlerEntry::Forwards,
     "only passes its input on"},
    {"IdentityN", identityN, HandlerEntry::Forwards},
    {"Snapshot DeepCopy", snapshot},
    {"NoOp ControlTrigger DisableCopyOnRead", nothing},
    {"Assert PrintV2", nothing, HandlerEntry::Pure, "dropped"},
};

} // namespace
} // namespace graphkiln::tf
