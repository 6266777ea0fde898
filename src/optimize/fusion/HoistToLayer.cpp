// Brings a bias, scale or activation next to the layer that can absorb it. An einsum or a 1-D
// convolution leaves reshapes and transposes between them.

#include "optimize/Affine.h"
#include "optimize/Clamp.h"
#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

constexpr size_t longestPath = 4;

/// The ops from a layer's result to a value, the last one first. Each has only one reader.
struct Path {
  WeightedOp layer;
  SmallVector<Operation *, longestPath> steps;
};

std::optional<Path> pathFromLayer(Value value, function_ref<bool(Operation *)> commutes) {
  SmallVector<Operation *, longestPath> steps;
  Operation *op = soleProducer(value);
  for (; op && steps.size() < longestPath && commutes(op); op = soleProducer(op->getOperand(0)))
    steps.push_back(op);
  std::optional<WeightedOp> layer = matchWeighted(op);
  if (!layer || steps.empty() || activationOf(op) != Activation::None)
    return std::nullopt;
  return Path{*layer, steps};
}

Value replay(Builder &b, const Path &path, Value value) {
  for (Operation *step : llvm::reverse(path.steps))
    value = b.recreate(step, operandsWith(step, 0, value)).front();
  return value;
}

bool rearranges(Operation *op) {
  return isReshape(op) || isa<TransposeOp, DepthToSpaceOp, BatchToSpaceNdOp>(op);
}

// relu(reshape(conv(x)))  ->  reshape(relu(conv(x)))
// Holds across ops that only rearrange, when the clamp is an activation.
LogicalResult hoistClamp(Operation *op, Rewriter &rewriter) {
  std::optional<Clamp> clamp = matchClamp(op);
  if (!clamp || op->getNumOperands() != 1 || !activationFor(clamp->bounds))
    return rewriter.decline("not an activation");
  std::optional<Path> path = pathFromLayer(clamp->input, rearranges);
  if (!path)
    return rewriter.decline("no layer of its own further up");
  Value clamped = rewriter.recreate(op, path->layer.op->getResult(0)).front();
  return rewriter.replaceWith(replay(rewriter, *path, clamped));
}

// matmul(reshape(dense(x)), y) * s  ->  matmul(reshape(dense(x) * s), y)
// Holds for one number s, across ops that rearrange and the left side of matrix products.
LogicalResult hoistScale(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> affine = matchAffine(op);
  if (!affine || !affine->isUniform() || affine->shifts() || activationOf(op) != Activation::None)
    return rewriter.decline("not a plain product with one number");
  std::optional<Path> path = pathFromLayer(
      affine->input, [](Operation *step) { return rearranges(step) || isa<BatchMatMulOp>(step); });
  if (!path || !isFreeToChange(path->layer.filter()))
    return rewriter.decline("no layer with weights of its own further up");
  Value scaled = rewriter.mul(path->layer.op->getResult(0), affine->scale[0]);
  return rewriter.replaceWith(replay(rewriter, *path, scaled));
}

/// The constant as a vector along the channels that were reshaped into the last axes of `shape`.
Value alongChannels(Builder &b, Value constant, const Shape &shape, int64_t channels) {
  if (shapeOf(constant).elementCount() == 1)
    return b.reshape(constant, {});
  for (int64_t first = shape.rank() - 1; first >= 0; --first) {
    Shape tail(ArrayRef(shape.dims()).drop_front(first));
    if (tail.elementCount() != channels)
      continue;
    Ints sizes = shapeOf(constant).sizes();
    ArrayRef<int64_t> kept = ArrayRef(sizes).take_back(tail.rank());
    if (product(kept) != product(sizes))
      continue;
    Value spread = b.broadcastTo(b.reshape(constant, kept), b.ints(tail.sizes()));
    return b.constant(computeConstant(spread).value().reshaped({channels}));
  }
  return {};
}

// reshape(dense(x)) + c  ->  reshape(dense(x) + c),  and likewise for other arithmetic
// Holds when c varies only within the axes that the layer's channels became.
LogicalResult hoistChannelwise(Operation *op, Rewriter &rewriter) {
  if (!isa<AddOp, SubOp, MulOp, DivOp>(op) || !isFloat32(op->getResult(0)))
    return rewriter.decline("not float arithmetic");
  unsigned side = constantOf(op->getOperand(1)) ? 0 : 1;
  Value input = op->getOperand(side);
  Value constant = op->getOperand(1 - side);
  std::optional<Path> path = pathFromLayer(input, isReshape);
  if (!path || !constantOf(constant) || !shapeOf(input).hasRank() ||
      !broadcastsInto(shapeOf(constant), shapeOf(input)))
    return rewriter.decline("no constant applied to a reshaped layer");
  Value vector = alongChannels(rewriter, constant, shapeOf(input), path->layer.channels);
  if (!vector)
    return rewriter.decline("the constant varies along more than the channels");
  Values operands(2, vector);
  operands[side] = path->layer.op->getResult(0);
  return rewriter.replaceWith(replay(rewriter, *path, rewriter.recreate(op, operands).front()));
}

// (dense(x) + y) + b  ->  (dense(x) + b) + y,  as in the cell of a recurrent layer
// Holds for a modest bias that the layer can take, when nothing else reads the layer or the sum.
LogicalResult hoistBias(AddOp op, Rewriter &rewriter) {
  std::optional<Affine> bias = matchAffine(op);
  auto sum = bias ? soleProducer<AddOp>(bias->input) : nullptr;
  if (!sum || sum.getActivation() != Activation::None || bias->axis != -1 ||
      !bias->hasModestShift())
    return rewriter.decline("no modest bias on a plain sum of its own");
  for (unsigned side : {0, 1}) {
    Value term = sum->getOperand(side);
    std::optional<WeightedOp> layer = matchWeighted(soleProducer(term));
    if (!layer || constantOf(sum->getOperand(1 - side)) ||
        activationOf(layer->op) != Activation::None || !layer->biasValues() ||
        (!bias->isUniform() && bias->channels() != layer->channels))
      continue;
    Value biased = rewriter.add(term, channelConstant(rewriter, bias->shift));
    return rewriter.replaceWith(rewriter.recreate(op, {biased, sum->getOperand(1 - side)}));
  }
  return rewriter.decline("no term is a layer that can take the bias");
}

const Rewrite hoistBiasRule(group::fuse, "hoist-to-layer", hoistBias);
const Rewrite hoistClampRule(group::fuse, "hoist-to-layer", hoistClamp);
const Rewrite hoistScaleRule(group::fuse, "hoist-to-layer", hoistScale);
const Rewrite hoistChannelwiseRule(group::fuse, "hoist-to-layer", hoistChannelwise);

} // namespace
} // namespace graphkiln::optimizer
