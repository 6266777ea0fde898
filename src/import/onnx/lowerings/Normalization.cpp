#include "decompose/nn/Normalization.h"
#include "decompose/nn/Pooling.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

/// `stash_type` only chooses a precision, and all floats compute in float32.
float epsilonOf(const Node &node, float fallback = 1e-5F) {
  node.ignoreAttrs({"stash_type"});
  return node.floatAttr("epsilon", fallback);
}

/// Applies inputs 1 and 2, a scale and an offset for each channel.
Value channelAffine(const Node &node, Builder &b, Value x) {
  Value product = b.mul(x, alongChannels(b, node.input(1), x));
  return b.add(product, alongChannels(b, node.input(2), x));
}

Values batchNormalization(const Node &node, Builder &b) {
  // Without `spatial` the parameters have more axes, which broadcast all the same.
  node.ignoreAttrs({"spatial"});
  Value x = node.input(0);
  float momentum = node.floatAttr("momentum", 0.9F);
  auto parameter = [&](size_t index) { return alongChannels(b, node.input(index), x); };
  if (!node.boolAttr("training_mode")) {
    if (node.opset() < 14 && node.outputCount() > 1 && node.needsOutput(1))
      unsupported("training mode is supported only from opset 14");
    Values parameters{parameter(1), parameter(2), parameter(3), parameter(4)};
    return {nn::normalize(b, x, parameters[2], parameters[3], epsilonOf(node), parameters[0],
                          parameters[1])};
  }
  Ints axes = sequence(0, rankOf(x));
  llvm::erase(axes, 1);
  auto [mean, variance] = nn::moments(b, x, axes);
  auto running = [&](size_t index, Value current) {
    Value kept = b.mul(node.input(index), momentum);
    return b.add(kept, b.mul(array::flatten(b, current), 1 - momentum));
  };
  Value scale = parameter(1);
  return {nn::normalize(b, x, mean, variance, epsilonOf(node), scale, parameter(2)),
          running(3, mean), running(4, variance)};
}

Values instanceNormalization(const Node &node, Builder &b) {
  Value x = node.input(0);
  Ints axes = sequence(2, 2 + spatialRankOf(x));
  return {channelAffine(node, b, nn::standardize(b, x, axes, epsilonOf(node)).result)};
}

Values groupNormalization(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t groups = node.intAttr("num_groups");
  require(groups > 0, "num_groups must be positive");
  Value grouped = b.reshapeTo(x, b.vector({b.dim(x, 0), b.intScalar(groups), -1}));
  Value result = nn::standardize(b, grouped, {2}, epsilonOf(node)).result;
  // Before opset 21 the scale and offset are for each group.
  if (node.opset() < 21 && shapeOf(node.input(1))[0] == groups)
    return {b.reshapeTo(channelAffine(node, b, result), b.shape(x))};
  return {channelAffine(node, b, b.reshapeTo(result, b.shape(x)))};
}

Ints trailingAxes(const Node &node, Value x) {
  return sequence(node.axisAttr(rankOf(x), -1), rankOf(x));
}

Values layerNormalization(const Node &node, Builder &b) {
  Value x = node.input(0);
  auto [result, mean, inverse] = nn::standardize(b, x, trailingAxes(node, x), epsilonOf(node));
  return {plusOptional(b, b.mul(result, node.input(1)), node.optionalInput(2)), mean, inverse};
}

Values skipLayerNormalization(const Node &node, Builder &b) {
  Value sum = plusOptional(b, b.add(node.input(0), node.input(1)), node.optionalInput(4));
  auto [result, mean, inverse] = nn::standardize(b, sum, rankOf(sum) - 1, epsilonOf(node, 1e-12F));
  return {plusOptional(b, b.mul(result, node.input(2)), node.optionalInput(3)), mean, inverse, sum};
}

/// Sums the embeddings of words, positions and segments, and counts the tokens that the mask keeps.
Values embedLayerNormalization(const Node &node, Builder &b) {
  enum : uint8_t {
    Ids,
    Segments,
    WordTable,
    PositionTable,
    SegmentTable,
    Scale,
    Offset,
    Kept,
    Positions
  };
  node.ignoreAttrs({"mask_index_type"});
  Value ids = node.input(Ids);
  Value positions = node.hasInput(Positions) ? node.input(Positions) : b.range(b.dim(ids, 1));
  Value sum = b.gather(node.input(WordTable), ids);
  sum = b.add(sum, b.gather(node.input(PositionTable), positions));
  if (node.hasInput(Segments))
    sum = b.add(sum, b.gather(node.input(SegmentTable), node.input(Segments)));
  Value product =
      b.mul(nn::standardize(b, sum, {2}, epsilonOf(node, 1e-12F)).result, node.input(Scale));
  Value kept =
      node.hasInput(Kept) ? toInt32(b, b.equal(node.input(Kept), 1)) : array::zerosLike(b, ids);
  return {b.add(product, node.input(Offset)), b.reduce<SumOp>(kept, {1}), sum};
}

Value inverseRootMeanSquare(Builder &b, Value x, ArrayRef<int64_t> axes, float epsilon) {
  return b.op<RsqrtOp>(b.add(b.reduce<MeanOp>(b.mul(x, x), axes, true), epsilon));
}

Values rmsNormalization(const Node &node, Builder &b) {
  Value x = node.input(0);
  Ints axes = trailingAxes(node, x);
  return {b.mul(nn::overRootMeanSquare(b, x, axes, epsilonOf(node)), node.input(1)),
          node.needsOutput(1) ? inverseRootMeanSquare(b, x, axes, epsilonOf(node)) : Value()};
}

Values skipRmsNormalization(const Node &node, Builder &b) {
  Value sum = plusOptional(b, b.add(node.input(0), node.input(1)), node.optionalInput(3));
  Value result = nn::overRootMeanSquare(b, sum, {rankOf(sum) - 1}, epsilonOf(node, 1e-12F));
  Value inverse = inverseRootMeanSquare(b, sum, {rankOf(sum) - 1}, epsilonOf(node, 1e-12F));
  return {b.mul(result, node.input(2)), array::zerosLike(b, inverse), inverse, sum};
}

Values meanVarianceNormalization(const Node &node, Builder &b) {
  Value x = node.input(0);
  Ints axes = normalizedAxes(node.intsAttr("axes", Ints{0, 2, 3}), rankOf(x));
  auto [mean, variance] = nn::moments(b, x, axes.empty() ? sequence(0, rankOf(x)) : axes);
  Value centred = b.sub(x, mean);
  return {b.div(centred, b.add(b.op<SqrtOp>(variance), epsilonOf(node, 1e-9F)))};
}

Values lpNormalization(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t axis = node.axisAttr(rankOf(x), -1);
  int64_t p = node.intAttr("p", 2);
  require(p == 1 || p == 2, "p must be 1 or 2");
  Value sum = b.reduce<SumOp>(p == 1 ? b.op<AbsOp>(x) : b.mul(x, x), axis, true);
  // A vector of zeros stays one.
  return {b.div(x, b.maximum(p == 1 ? sum : b.op<SqrtOp>(sum), std::numeric_limits<float>::min()))};
}

Values localResponseNormalization(const Node &node, Builder &b) {
  int64_t size = node.intAttr("size");
  require(size > 0 && std::in_range<int32_t>(size), "size ", size, " is out of range");
  Value result = nn::localResponseNormalization(
      b, nn::toChannelsLast(b, node.input(0)), (size - 1) / 2, size / 2, node.floatAttr("bias", 1),
      node.floatAttr("alpha", 1e-4F) / static_cast<double>(size), node.floatAttr("beta", 0.75F));
  return {nn::toChannelsFirst(b, result)};
}

const Lowerings normalizationLowerings = {
    {"BatchNormalization", batchNormalization},
    {"InstanceNormalization", instanceNormalization},
    {"GroupNormalization", groupNormalization},
    {"LayerNormalization", layerNormalization},
    {"com.microsoft.SkipLayerNormalization", skipLayerNormalization},
    {"RMSNormalization SimplifiedLayerNormalization", rmsNormalization},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skipRmsNormalization},
    {"com.microsoft.EmbedLayerNormalization", embedLayerNormalization},
    {"MeanVarianceNormalization", meanVarianceNormalization},
    {"LpNormalization", lpNormalization},
    {"LRN", localResponseNormalization},
};

} // namespace
} // namespace graphkiln::onnx
