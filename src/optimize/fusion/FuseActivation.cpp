#include "optimize/Clamp.h"
#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

/// CONCATENATION and L2_NORMALIZATION have the option too, but their kernels refuse it.
bool appliesActivation(Operation *op) {
  return matchWeighted(op) ||
         llvm::isa_and_present<AddOp, SubOp, MulOp, DivOp, AveragePool2DOp, MaxPool2DOp>(op);
}

// relu(conv(x))  ->  conv(x) [activation = relu]
// Holds in float32 when nothing else reads the op, and the clamp together with the op's own
// activation is again one that can be fused.
LogicalResult fuseActivation(Operation *op, Rewriter &rewriter) {
  std::optional<Clamp> clamp = matchClamp(op);
  if (!clamp)
    return rewriter.decline("not a float clamp");
  Operation *producer = soleProducer(clamp->input);
  if (!appliesActivation(producer))
    return rewriter.decline("no op of its own that applies activations");
  std::optional<Bounds> inner = boundsOf(activationOf(producer));
  std::optional<Activation> both =
      inner ? activationFor(clamp->bounds.after(*inner)) : std::nullopt;
  if (!both)
    return rewriter.decline("no activation has these bounds");
  rewriter.absorb(producer);
  return rewriter.replaceWith(
      rewriter.recreate(producer, Values(producer->getOperands()), {{"activation", *both}}));
}

const Rewrite fuseActivationRule(group::fuse, "fuse-activation", fuseActivation);

} // namespace
} // namespace graphkiln::optimizer
