// A scale or shift that no layer before it took, such as that of a layer norm, folded into the
// layers that read it.

#include "optimize/Affine.h"
#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

/// Padding is added after the shift, so the bias could not stand in for the shift at the edges.
bool readsPadding(const WeightedOp &layer) {
  auto conv = dyn_cast<Conv2DOp>(layer.op);
  Shape filter = shapeOf(layer.filter());
  return conv && conv.getPadding() == Padding::Same && (filter[1] != 1 || filter[2] != 1);
}

struct Folded {
  WeightedOp layer;
  std::optional<NewWeights> filter;
  Tensor bias;
};

bool canTake(const WeightedOp &layer, mlir::OpOperand &use, const Affine &affine) {
  if (!isa<Conv2DOp, FullyConnectedOp>(layer.op) || use.getOperandNumber() != layer.inputIndex ||
      !constantOf(layer.filter()) || !layer.biasValues())
    return false;
  // In a grouped convolution, or a dense layer that flattens, the channels do not line up.
  if (!affine.isUniform() && shapeOf(layer.filter())[-1] != affine.channels())
    return false;
  return (!affine.shifts() || !readsPadding(layer)) &&
         (!affine.scales() || isFreeToChange(layer.filter()));
}

std::optional<Folded> foldInto(const WeightedOp &layer, const Affine &affine) {
  const Tensor &filter = *constantOf(layer.filter());
  std::vector<double> bias = *layer.biasValues();
  if (affine.shifts()) {
    for (auto [value, extra] : llvm::zip(bias, weightedSums(filter, affine.shift))) {
      if (std::abs(extra) > largestCancelledShift)
        return std::nullopt;
      value += extra;
    }
  }
  std::optional<Tensor> newBias = finiteVector(bias);
  std::optional<NewWeights> scaled;
  if (affine.scales())
    scaled = scaleWeights(layer.filter(), filter.rank() - 1, affine.scale);
  if (!newBias || (affine.scales() && !scaled))
    return std::nullopt;
  return Folded{layer, scaled, *newBias};
}

// dense(x * s + t, w, b)  ->  dense(x, w * s, b + w . t)
// Holds when s and t vary only along the channels, t is modest, and every reader is a dense layer
// or a convolution with float weights of its own, which reads no padding if there is a shift.
// Raw features of very different sizes keep their normalisation.
LogicalResult foldIntoConsumer(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> affine = matchAffine(op);
  if (!affine || affine->axis != -1 || activationOf(op) != Activation::None)
    return rewriter.decline("no plain scale or shift along the channels");
  if (!affine->hasModestShift())
    return rewriter.decline("the shift is large enough to round the input");
  if (!rawFeatureScaling(op).empty())
    return rewriter.decline("the layer could no longer be quantised");
  SmallVector<WeightedOp> layers;
  for (mlir::OpOperand &use : op->getUses()) {
    std::optional<WeightedOp> layer = matchWeighted(use.getOwner());
    if (!layer || !canTake(*layer, use, *affine))
      return rewriter.decline("a reader cannot take it");
    layers.push_back(*layer);
  }
  std::vector<Folded> results;
  for (const WeightedOp &layer : layers) {
    std::optional<Folded> folded = foldInto(layer, *affine);
    if (!folded)
      return rewriter.decline(
          "the weights would not be finite, or the bias would cancel a large sum");
    results.push_back(std::move(*folded));
  }

  mlir::PatternRewriter &driver = rewriter.patternRewriter();
  for (const auto &[layer, filter, bias] : results) {
    driver.setInsertionPoint(layer.op);
    rewriter.setLocation(driver.getFusedLoc({op->getLoc(), layer.op->getLoc()}));
    driver.replaceOp(layer.op, layer.rebuild(rewriter, affine->input,
                                             filter ? filter->build(rewriter) : layer.filter(),
                                             rewriter.constant(bias), activationOf(layer.op)));
  }
  return rewriter.replaceWith(affine->input);
}

const Rewrite foldIntoConsumerRule(group::fuseLate, "fold-into-consumer", foldIntoConsumer);

} // namespace
} // namespace graphkiln::optimizer
