#include "optimize/Affine.h"

namespace graphkiln::optimizer {
namespace {

/// With fewer, the depthwise kernel leaves most lanes of a vector idle.
constexpr int64_t fewestChannels = 8;

// x * s + t  ->  depthwise_conv_2d(x, s, t)  with a 1x1 filter
// One pass over an image instead of two, with a scale for each channel once it is quantised.
// Holds for float32 images when s varies along the channels and nothing else reads the product.
LogicalResult affineAsDepthwise(Operation *op, Rewriter &rewriter) {
  std::optional<Affine> outer = matchAffine(op);
  std::optional<Affine> inner = outer ? soleAffineProducer(outer->input) : std::nullopt;
  std::optional<Affine> both = inner ? compose(*outer, *inner) : std::nullopt;
  if (!both || !inner->hasModestShift() || activationOf(op) > Activation::Relu6)
    return rewriter.decline("no scale and shift in a row");
  int64_t channels = std::ssize(both->scale);
  if (!hasRank(both->input, 4) || both->axis != -1 || channels < fewestChannels)
    return rewriter.decline("no image with a scale for each of many channels");
  if (!rawFeatureScaling(op).empty() || !rawFeatureScaling(outer->input.getDefiningOp()).empty())
    return rewriter.decline("raw features of very different sizes would share a grid");

  rewriter.absorb(outer->input.getDefiningOp());
  auto constant = [&](ArrayRef<int64_t> shape, ArrayRef<double> values) {
    return rewriter.constant(Tensor::fromDoubles(DType::Float32, shape, values));
  };
  return rewriter.replaceWith(rewriter.op<DepthwiseConv2DOp>(
      {both->input, constant({1, 1, 1, channels}, both->scale), constant({channels}, both->shift)},
      {{"activation", activationOf(op)}}));
}

const Rewrite affineAsDepthwiseRule(group::fuseLast, "affine-as-depthwise", affineAsDepthwise);

} // namespace
} // namespace graphkiln::optimizer
