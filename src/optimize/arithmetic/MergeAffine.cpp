#include "optimize/Affine.h"

namespace graphkiln::optimizer {
namespace {

/// Any three scales and shifts can be written as two.
constexpr size_t longestChain = 3;

bool isNegation(const Affine &affine) { return affine.scale.size() == 1 && affine.scale[0] == -1; }

size_t opsNeeded(const Affine &affine, Activation activation) {
  if (affine.scales() && affine.shifts())
    return isNegation(affine) ? 1 : 2;
  return affine.scales() || affine.shifts() || activation != Activation::None ? 1 : 0;
}

Value build(Builder &b, const Affine &affine, Activation activation) {
  if (opsNeeded(affine, activation) == 0)
    return affine.input;
  Option fused("activation", activation);
  auto constant = [&](ArrayRef<double> values) { return channelConstant(b, values, affine.axis); };
  if (!affine.shifts())
    return b.op<MulOp>({affine.input, constant(affine.scale)}, fused);
  if (isNegation(affine))
    return b.op<SubOp>({constant(affine.shift), affine.input}, fused);
  Value scaled = affine.scales() ? b.mul(affine.input, constant(affine.scale)) : affine.input;
  return b.op<AddOp>({scaled, constant(affine.shift)}, fused);
}

// (x * a + b) * c  ->  x * (a * c) + b * c,  and any other chain of scales and shifts
// Holds in float32 when it saves an op, the constants vary along one axis and stay in range, the
// inner shifts are modest, and the inner ops have no activation and no other reader.
LogicalResult mergeAffine(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> chain = matchAffine(op);
  SmallVector<Operation *> inner;
  while (chain && inner.size() + 1 < longestChain) {
    std::optional<Affine> next = soleAffineProducer(chain->input);
    if (!next || !next->hasModestShift())
      break;
    inner.insert(inner.begin(), chain->input.getDefiningOp());
    chain = compose(*chain, *next);
    if (chain && opsNeeded(*chain, activationOf(op)) <= inner.size()) {
      rewriter.absorb(inner);
      return rewriter.replaceWith(build(rewriter, *chain, activationOf(op)));
    }
  }
  return rewriter.decline("no chain of scales and shifts that has a shorter form");
}

// Before folding into a layer, so that the layer's weights are scaled once.
const Rewrite rewrite(group::fuse, "merge-affine", mergeAffine, 3);

} // namespace
} // namespace graphkiln::optimizer
