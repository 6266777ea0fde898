// Batch norms, biases and scales, folded into the convolution or dense layer before them.

#include "optimize/Affine.h"
#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

/// Whether every layer that shares `filter` is followed by this scale, as in a twin network. The
/// scaled copies are then equal, and are stored once.
bool allUsersScaleAlike(Value filter, const Affine &affine) {
  constexpr unsigned mostUsers = 16;
  if (filter.hasNUsesOrMore(mostUsers) || !constantOf(filter))
    return false;
  return llvm::all_of(filter.getUsers(), [&](Operation *user) {
    if (!matchWeighted(user) || activationOf(user) != Activation::None)
      return false;
    std::optional<Affine> next = matchAffine(soleUser(user->getResult(0)));
    return next && next->axis == affine.axis && next->scale == affine.scale;
  });
}

// conv(x, w, b) * s + t  ->  conv(x, w * s, b * s + t)
// Holds when s and t vary only along the channels, nothing else reads the convolution, it has no
// activation, and the new weights are finite. Shared weights are not copied.
LogicalResult foldAffine(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> affine = matchAffine(op);
  if (!affine || affine->axis != -1)
    return rewriter.decline("no scale or shift along the channels");
  std::optional<WeightedOp> layer = matchWeighted(soleProducer(affine->input));
  if (!layer)
    return rewriter.decline("no layer of its own");
  if (activationOf(layer->op) != Activation::None)
    return rewriter.decline("an activation lies between");
  if (activationOf(op) > Activation::Relu6)
    return rewriter.decline("the layer's kernel lacks the activation");
  std::optional<std::vector<double>> bias = layer->biasValues();
  if (!bias)
    return rewriter.decline("the bias is not a plain constant");
  if (layer->bias() && !Affine{.shift = {bias->begin(), bias->end()}}.hasModestShift())
    return rewriter.decline("the bias is large enough to round the result");
  for (int64_t i = 0; i < layer->channels; ++i)
    (*bias)[i] = (*bias)[i] * affine->scaleAt(i) + affine->shiftAt(i);
  std::optional<Tensor> newBias = finiteVector(*bias);
  if (!newBias)
    return rewriter.decline("the bias would not be finite");

  Value filter = layer->filter();
  std::optional<NewWeights> scaled;
  if (affine->scales()) {
    if (!isFreeToChange(filter) && !allUsersScaleAlike(filter, *affine))
      return rewriter.decline("the filter is shared, or not constant");
    scaled = scaleWeights(filter, layer->channelAxis, affine->scale);
    if (!scaled)
      return rewriter.decline("the filter's encoding cannot hold the products");
  }
  rewriter.absorb(layer->op);
  return rewriter.replaceWith(layer->rebuild(rewriter, layer->input(),
                                             scaled ? scaled->build(rewriter) : filter,
                                             rewriter.constant(*newBias), activationOf(op)));
}

// conv(x, w) + dequantize(b)  ->  conv(x, w, dequantize(b))
// Holds when b has one element for each channel, and the convolution has neither a bias, an
// activation nor another reader.
LogicalResult foldStoredBias(AddOp add, Rewriter &rewriter) {
  bool biasIsFirst = isWeights(add.getLhs());
  Value bias = add->getOperand(biasIsFirst ? 0 : 1);
  std::optional<WeightedOp> layer = matchWeighted(soleProducer(add->getOperand(biasIsFirst)));
  if (!layer || activationOf(layer->op) != Activation::None)
    return rewriter.decline("no layer of its own without an activation");
  if (!isWeights(bias) || constantOf(bias) || shapeOf(bias) != Shape{layer->channels})
    return rewriter.decline("no stored vector with an element for each channel");
  if (layer->bias() && splatOf(layer->bias()) != 0.0)
    return rewriter.decline("the layer has a bias");
  rewriter.absorb(layer->op);
  return rewriter.replaceWith(
      layer->rebuild(rewriter, layer->input(), layer->filter(), bias, add.getActivation()));
}

const Rewrite foldAffineRule(group::fuse, "fold-into-producer", foldAffine, 2);
const Rewrite foldStoredBiasRule(group::fuse, "fold-into-producer", foldStoredBias);

} // namespace
} // namespace graphkiln::optimizer
