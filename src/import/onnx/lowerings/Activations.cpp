
#include "decompose/nn/Activations.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Value hardSigmoid(Builder &b, Value x, double alpha, double beta) {
  return nn::clip(b, b.add(b.mul(x, alpha), beta), b.scalarLike(x, 0), b.scalarLike(x, 1));
}

Value swish(Builder &b, Value x, double alpha, double) {
  return b.mul(x, b.op<LogisticOp>(scaled(b, x, alpha)));
}

const auto kinds = std::to_array<ActivationKind>({
    {"Relu", [](Builder &b, Value x, double, double) { return nn::relu(b, x); }},
    {"Sigmoid", [](Builder &b, Value x, double, double) { return b.op<LogisticOp>(x); }},
    {"Tanh", [](Builder &b, Value x, double, double) { return b.op<TanhOp>(x); }},
    {"HardSwish", [](Builder &b, Value x, double, double) { return b.op<HardSwishOp>(x); }},
    {"Softplus", [](Builder &b, Value x, double, double) { return nn::softplus(b, x); }},
    {"Softsign", [](Builder &b, Value x, double, double) { return nn::softsign(b, x); }},
    {"Mish", [](Builder &b, Value x, double,
                double) { return b.mul(x, b.op<TanhOp>(nn::softplus(b, x))); }},
    {"Elu", [](Builder &b, Value x, double alpha, double) { return nn::elu(b, x, alpha); }, 1.0F},
    {"Celu",
     [](Builder &b, Value x, double alpha, double) {
       Value negative = b.sub(b.op<ExpOp>(b.div(b.minimum(x, 0), alpha)), 1);
       return b.add(nn::relu(b, x), scaled(b, negative, alpha));
     },
     1.0F},
    {"LeakyRelu",
     [](Builder &b, Value x, double alpha, double) {
       return b.op<LeakyReluOp>(x, {{"alpha", alpha}});
     },
     0.01F},
    {"ThresholdedRelu",
     [](Builder &b, Value x, double alpha, double) { return b.select(b.greater(x, alpha), x, 0); },
     1.0F},
    {"HardSigmoid", hardSigmoid, 0.2F, 0.5F},
    {"Swish", swish, 1.0F},
    {"QuickGelu", swish, 1.702F},
    {"Affine",
     [](Builder &b, Value x, double alpha, double beta) { return b.add(b.mul(x, alpha), beta); },
     1.0F, 0.0F},
    {"ScaledTanh",
     [](Builder &b, Value x, double alpha,
        double beta) { return b.mul(b.op<TanhOp>(b.mul(x, beta)), alpha); },
     1.0F, 1.0F},
});

Values activation(const Node &node, Builder &b) {
  const ActivationKind &kind = activationNamed(node.op());
  return {kind.apply(b, node.input(0), kind.alpha ? node.floatAttr("alpha", kind.alpha) : 0,
                     kind.beta ? node.floatAttr("beta", kind.beta) : 0)};
}

Values selu(const Node &node, Builder &b) {
  return {nn::selu(b, node.input(0), node.floatAttr("alpha", 1.6732632F),
                   node.floatAttr("gamma", 1.050701F))};
}

Values prelu(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value slope = node.input(1);
  if (!isFloat(dtypeOf(x)))
    return {b.select(b.less(x, 0), b.mul(x, slope), x)};
  if (std::optional<double> alpha = splatOf(slope))
    return {b.op<LeakyReluOp>(x, {{"alpha", *alpha}})};
  return {b.op<PreluOp>({x, slope})};
}

Values gelu(const Node &node, Builder &b) {
  bool approximate = node.choiceAttr<bool>("approximate", {{"none", false}, {"tanh", true}});
  return {b.op<GeluOp>(node.input(0), {{"approximate", approximate}})};
}

Values biasedGelu(const Node &node, Builder &b) {
  Value x = plusOptional(b, node.input(0), node.optionalInput(1));
  return {b.op<GeluOp>(x, {{"approximate", node.op() == "FastGelu"}})};
}

Values gatedGelu(const Node &node, Builder &b) {
  return {b.mul(gelu(node, b).front(), node.input(1))};
}

Values gatedSwish(const Node &node, Builder &b) {
  return {b.mul(swish(b, node.input(0), node.floatAttr("alpha", 1), 0), node.input(1))};
}

Values shrink(const Node &node, Builder &b) {
  Value x = toFloat(b, node.input(0));
  float bias = node.floatAttr("bias", 0);
  float limit = node.floatAttr("lambd", 0.5F);
  Value above = b.select(b.greater(x, limit), b.sub(x, bias), 0);
  return {b.cast(b.select(b.less(x, -limit), b.add(x, bias), above), dtypeOf(node.input(0)))};
}

Value hardmax(Builder &b, Value x, int64_t axis) {
  Value first = b.expandDims(b.op<ArgMaxOp>({x, b.intScalar(axis)}), axis);
  return toFloat(b, b.equal(first, array::positionsAlong(b, x, axis)));
}

/// Before opset 13 these work on all axes from `axis` on, as one.
template <Value (*Function)(Builder &, Value, int64_t)>
Values alongAxis(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t rank = rankOf(x);
  int64_t axis = node.axisAttr(rank, node.opset() >= 13 ? -1 : 1);
  if (node.opset() >= 13 || axis == rank - 1)
    return {Function(b, x, axis)};
  Value rows = array::mergeAxes(b, x, {axis, rank - axis});
  return {b.reshapeTo(Function(b, rows, 1), b.shape(x))};
}

const Lowerings activationLowerings = {
    {"Celu Elu HardSigmoid HardSwish LeakyRelu Mish Relu Sigmoid Softplus Softsign Swish Tanh "
     "ThresholdedRelu Affine ScaledTanh com.microsoft.QuickGelu",
     activation},
    {"Selu", selu},
    {"PRelu", prelu},
    {"Gelu com.microsoft.Gelu", gelu},
    {"com.microsoft.BiasGelu com.microsoft.FastGelu", biasedGelu},
    {"GeGLU", gatedGelu},
    {"SwiGLU", gatedSwish},
    {"Shrink", shrink},
    {"Softmax", alongAxis<nn::softmax>},
    {"LogSoftmax", alongAxis<nn::logSoftmax>},
    {"Hardmax", alongAxis<hardmax>},
};

} // namespace

const ActivationKind &activationNamed(StringRef name) {
  for (const ActivationKind &kind : kinds)
    if (kind.name.equals_insensitive(name))
      return kind;
  unsupported("activation ", quote(name), " is not supported");
}

} // namespace graphkiln::onnx
