#include "optimize/Affine.h"
#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

/// Any three scales and shifts can be written as two.
constexpr size_t longestAffineChain = 3;

bool isNegation(const Affine &affine) { return affine.scale.size() == 1 && affine.scale[0] == -1; }

size_t opsNeeded(const Affine &affine, Activation activation) {
  if (affine.scales() && affine.shifts())
    return isNegation(affine) ? 1 : 2;
  return affine.scales() || affine.shifts() || activation != Activation::None ? 1 : 0;
}

Value buildAffine(Builder &b, const Affine &affine, Activation activation) {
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
// `floor((n - 1) / 3 + 1)` must stay as it is.
LogicalResult mergeAffine(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> chain = matchAffine(op);
  SmallVector<Operation *> inner;
  while (chain && inner.size() + 1 < longestAffineChain) {
    std::optional<Affine> next = soleAffineProducer(chain->input);
    if (!next || !next->hasModestShift())
      break;
    inner.insert(inner.begin(), chain->input.getDefiningOp());
    chain = compose(*chain, *next);
    if (chain && opsNeeded(*chain, activationOf(op)) <= inner.size()) {
      if (decidesSteps(op->getResult(0)))
        return rewriter.decline("other rounding could change a whole step");
      rewriter.absorb(inner);
      return rewriter.replaceWith(buildAffine(rewriter, *chain, activationOf(op)));
    }
  }
  return rewriter.decline("no chain of scales and shifts that has a shorter form");
}

// (x * a) * c,  (x * c) * a  ->  x * (a * c)
// Holds as above for one number a, and a constant c of its own that varies along several axes.
LogicalResult scaleTable(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> scale = matchAffine(op);
  auto product = scale ? soleProducer<MulOp>(scale->input) : dyn_cast<MulOp>(op);
  if (!product || matchAffine(product) || !isFloat32(product))
    return rewriter.decline("no product with a table");
  unsigned side = constantOf(product.getLhs()) ? 0 : 1;
  Value table = product->getOperand(side);
  Value input = product->getOperand(1 - side);
  if (!scale) {
    scale = soleAffineProducer(input);
    input = scale ? scale->input : input;
  } else if (product.getActivation() != Activation::None) {
    return rewriter.decline("an activation lies between");
  }
  if (!scale || !scale->isUniform() || scale->shifts() || !constantOf(table) ||
      rankOf(table) == 0 || !isFreeToChange(table) || decidesSteps(op->getResult(0)))
    return rewriter.decline("no one number that the table can take in");
  std::optional<NewWeights> scaled = scaleWeights(table, 0, scale->scale);
  if (!scaled)
    return rewriter.decline("the table would not be finite");
  return rewriter.replaceWith(
      rewriter.op<MulOp>({input, scaled->build(rewriter)}, {{"activation", activationOf(op)}}));
}

// Before folding into a layer, so that the layer's weights are scaled once.
const Rewrite mergeAffineRule(group::fuse, "merge-affine", mergeAffine, 3);
const Rewrite scaleTableRule(group::fuse, "merge-affine", scaleTable);

} // namespace
} // namespace graphkiln::optimizer
