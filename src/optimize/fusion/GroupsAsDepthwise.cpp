#include "optimize/Weights.h"

namespace graphkiln::optimizer {
namespace {

// conv_2d(x, w) with a group for each channel  ->  depthwise_conv_2d(x, transpose(w))
// Holds in float32 for weights of its own. Far more runtimes and delegates take the second.
LogicalResult groupsAsDepthwise(Conv2DOp op, Rewriter &rewriter) {
  std::optional<WeightedOp> conv = matchWeighted(op);
  if (!conv || !hasRank(op.getInput(), 4) || !isFreeToChange(op.getFilter()))
    return rewriter.decline("no float convolution with weights of its own");
  int64_t channels = shapeOf(op.getInput())[3].sizeOrDynamic();
  if (channels < 2 || shapeOf(op.getFilter())[3] != 1)
    return rewriter.decline("not a group for each of several channels");
  SmallVector<Option> options{{"depth_multiplier", conv->channels / channels}};
  for (StringRef name :
       {"padding", "stride_w", "stride_h", "dilation_w", "dilation_h", "activation"})
    options.emplace_back(name, intOption(op, name));
  return rewriter.replaceWith(rewriter.op<DepthwiseConv2DOp>(
      {op.getInput(), rewriter.transpose(op.getFilter(), {3, 1, 2, 0}), conv->bias()}, options));
}

const Rewrite groupsAsDepthwiseRule(group::fuse, "groups-as-depthwise", groupsAsDepthwise);

} // namespace
} // namespace graphkiln::optimizer
