// The gradients of elementwise ops, norms and padding, which saliency maps and training on the
// device need.

#include "decompose/array/Indexing.h"
#include "decompose/array/Padding.h"
#include "decompose/nn/Activations.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Normalization.h"
#include "import/tf/lowerings/nn/Layout.h"

namespace graphkiln::tf {
namespace {

using Slope = Value (*)(Builder &b, Value at);

/// Multiplies the incoming gradient by a slope that depends on the other input.
template <Slope SlopeAt, size_t Gradient> Values chainRule(const Node &node, Builder &b) {
  if (!isFloat(lite::dtypeOf(node.input(0))))
    unsupported("gradients of ", lite::dtypeOf(node.input(0)), " are not supported");
  return {b.mul(node.input(Gradient), SlopeAt(b, node.input(1 - Gradient)))};
}

// These are given the op's input.
Value reluSlope(Builder &b, Value x) { return b.cast(b.greater(x, 0), DType::Float32); }
Value relu6Slope(Builder &b, Value x) {
  return b.cast(b.logicalAnd(b.greater(x, 0), b.less(x, 6)), DType::Float32);
}
Value softplusSlope(Builder &b, Value x) { return b.op<lite::LogisticOp>(x); }
Value softsignSlope(Builder &b, Value x) {
  return b.div(1, b.op<lite::SquareOp>(b.add(nn::absolute(b, x), 1)));
}

// These are given its output.
Value eluSlope(Builder &b, Value y) { return b.add(b.minimum(y, 0), 1); }
Value seluSlope(Builder &b, Value y) {
  return b.select(b.less(y, 0), b.add(y, nn::seluAlpha * nn::seluScale), nn::seluScale);
}
Value sigmoidSlope(Builder &b, Value y) { return b.mul(y, b.sub(1, y)); }
Value tanhSlope(Builder &b, Value y) { return b.sub(1, b.mul(y, y)); }
Value sqrtSlope(Builder &b, Value y) { return b.div(0.5, y); }
Value rsqrtSlope(Builder &b, Value y) { return b.mul(b.mul(y, y), b.mul(y, -0.5)); }
Value reciprocalSlope(Builder &b, Value y) { return nn::negate(b, b.mul(y, y)); }

Values leakyReluGradient(const Node &node, Builder &b) {
  Value scaled = b.mul(node.input(0), node.floatAttr("alpha", 0.2F));
  return {b.select(b.greater(node.input(1), 0), node.input(0), scaled)};
}

Values biasGradient(const Node &node, Builder &b) {
  return {b.reduce<lite::SumOp>(node.input(0), axesBesideChannels(node, node.input(0)))};
}

/// The axes along which each of two shapes was broadcast. Equal shapes have none.
Values broadcastAxes(const Node &node, Builder &b) {
  Values shapes{node.input(0), node.input(1)};
  Ints ranks{lite::shapeOf(shapes[0])[0].size(), lite::shapeOf(shapes[1])[0].size()};
  for (auto [shape, rank] : llvm::zip(shapes, ranks))
    shape = b.pad(shape, {std::max(ranks[0], ranks[1]) - rank, 0}, 1);
  Value differs = b.intScalar(1, DType::Bool);
  if (ranks[0] == ranks[1])
    differs = b.reduce<lite::ReduceAnyOp>(b.notEqual(shapes[0], shapes[1]), 0);
  for (Value &shape : shapes)
    shape = b.cast(array::truePositions(b, b.logicalAnd(b.equal(shape, 1), differs)),
                   lite::dtypeOf(shape));
  return shapes;
}

/// Each gradient goes to the element that its place was a copy of.
Values mirrorPadGradient(const Node &node, Builder &b) {
  Value gradient = node.input(0);
  Value amounts = b.cast(node.input(1), DType::Int32);
  Value sizes = b.sub(b.shape(gradient), b.reduce<lite::SumOp>(amounts, 1));
  Value count = b.reduce<lite::ReduceProdOp>(sizes, 0);
  bool reflects = node.stringAttr("mode") == "REFLECT";
  Value sources = array::pad(b, b.reshapeTo(b.range(count), sizes), amounts,
                             reflects ? array::PadMode::Reflect : array::PadMode::Symmetric);
  return {b.reshapeTo(array::combineSegments(b, gradient, sources, count, array::Combiner::Add),
                      sizes)};
}

/// Of the input, the scale and the offset. In training, the statistics depend on the input too.
Values batchNormGradient(const Node &node, Builder &b) {
  Value gradient = node.input(0);
  Value x = node.input(1);
  Ints axes = axesBesideChannels(node, x);
  auto perChannel = [&](size_t index) { return alongChannels(node, b, node.input(index), x); };
  bool isTraining = node.boolAttr("is_training", true);
  auto [mean, variance] =
      isTraining ? nn::moments(b, x, axes) : std::pair(perChannel(3), perChannel(4));
  Value inverse = b.op<lite::RsqrtOp>(b.add(variance, node.floatAttr("epsilon", 1e-4F)));
  Value normalized = b.mul(b.sub(x, mean), inverse);
  Value weighted = b.mul(gradient, normalized);
  Value direct = gradient;
  if (isTraining)
    direct = b.sub(b.sub(gradient, b.reduce<lite::MeanOp>(gradient, axes, true)),
                   b.mul(normalized, b.reduce<lite::MeanOp>(weighted, axes, true)));
  return {b.mul(direct, b.mul(inverse, perChannel(2))), b.reduce<lite::SumOp>(weighted, axes),
          b.reduce<lite::SumOp>(gradient, axes)};
}

const Lowerings gradientsLowerings{
    {"MirrorPadGrad", mirrorPadGradient},
    {"FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", batchNormGradient},
    {"ReluGrad", chainRule<reluSlope, 0>},
    {"Relu6Grad", chainRule<relu6Slope, 0>},
    {"SoftplusGrad", chainRule<softplusSlope, 0>},
    {"SoftsignGrad", chainRule<softsignSlope, 0>},
    {"EluGrad", chainRule<eluSlope, 0>},
    {"SeluGrad", chainRule<seluSlope, 0>},
    {"SigmoidGrad", chainRule<sigmoidSlope, 1>},
    {"TanhGrad", chainRule<tanhSlope, 1>},
    {"SqrtGrad", chainRule<sqrtSlope, 1>},
    {"RsqrtGrad", chainRule<rsqrtSlope, 1>},
    {"ReciprocalGrad", chainRule<reciprocalSlope, 1>},
    {"LeakyReluGrad", leakyReluGradient},
    {"BiasAddGrad", biasGradient},
    {"BroadcastGradientArgs", broadcastAxes},
};

} // namespace
} // namespace graphkiln::tf
