#include "decompose/nn/Activations.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

Value clippedTo(Builder &b, Value x, double low, double high) {
  return nn::clip(b, x, b.scalarLike(x, low), b.scalarLike(x, high));
}

Values hardTanh(const Node &node, Builder &b) {
  return {clippedTo(b, node.self(), node.number("min_val", -1), node.number("max_val", 1))};
}

Values leakyRelu(const Node &node, Builder &b) {
  return {b.op<LeakyReluOp>(node.self(), {{"alpha", node.number("negative_slope", 0.01)}})};
}

Values prelu(const Node &node, Builder &b) {
  Value x = node.self();
  Value slope = node.tensor("weight");
  if (std::optional<double> alpha = splatOf(slope))
    return {b.op<LeakyReluOp>(x, {{"alpha", *alpha}})};
  if (shapeOf(slope).elementCount() == 1)
    slope = b.reshape(slope, {});
  else if (node.op() == "prelu")
    slope = array::withUnitAxes(b, slope, 0, rankOf(x) - 2);
  return {b.op<PreluOp>({x, slope})};
}

Values elu(const Node &node, Builder &b) {
  Value x = node.self();
  double alpha = node.number("alpha", 1);
  double scale = node.number("scale", 1);
  double inner = node.op() == "celu" ? 1 / alpha : node.number("input_scale", 1);
  if (inner == 1)
    return {nn::selu(b, x, alpha, scale)};
  Value negative = b.mul(nn::expm1(b, b.mul(b.minimum(x, 0), inner)), alpha);
  return {scaled(b, b.add(nn::relu(b, x), negative), scale)};
}

Values gelu(const Node &node, Builder &b) {
  bool approximate = node.choiceAttr<bool>("approximate", {{"none", false}, {"tanh", true}});
  return {b.op<GeluOp>(node.self(), {{"approximate", approximate}})};
}

Values softplus(const Node &node, Builder &b) {
  Value x = node.self();
  double beta = node.number("beta", 1);
  double threshold = node.number("threshold", 20);
  Value steep = scaled(b, x, beta);
  Value smooth = scaled(b, nn::softplus(b, steep), 1 / beta);
  // From here on, float32 sees no difference between the two.
  constexpr double linearFrom = 15;
  return {threshold >= linearFrom ? smooth : b.select(b.greater(steep, threshold), x, smooth)};
}

Values threshold(const Node &node, Builder &b) {
  Value x = node.self();
  return {b.select(b.lessEqual(x, node.number("threshold")), node.number("value"), x)};
}

Values shrink(const Node &node, Builder &b) {
  Value x = node.self();
  double limit = node.number("lambd", 0.5);
  return {node.op() == "softshrink" ? b.sub(x, nn::clamp(b, x, -limit, limit))
                                    : b.select(b.lessEqual(nn::absolute(b, x), limit), 0, x)};
}

Values glu(const Node &node, Builder &b) {
  Values halves = b.split(node.self(), node.integer("dim", -1), 2);
  return {b.mul(halves[0], b.op<LogisticOp>(halves[1]))};
}

template <auto Function> Values alongAxis(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.promoted());
  return {Function(b, x, node.axis(x))};
}

/// Gives zeros where every element is -inf.
Value safeSoftmax(Builder &b, Value x, int64_t axis) {
  Value seesAny = b.reduce<ReduceAnyOp>(b.notEqual(x, -infinity), axis, true);
  return b.select(seesAny, nn::softmax(b, x, axis), 0);
}

Value hardSigmoid(Builder &b, Value x) { return clippedTo(b, b.add(b.mul(x, 1.0 / 6), 0.5), 0, 1); }
Value mish(Builder &b, Value x) { return b.mul(x, b.op<TanhOp>(nn::softplus(b, x))); }
Value logSigmoid(Builder &b, Value x) { return nn::negate(b, nn::softplus(b, nn::negate(b, x))); }

const Lowerings activationLowerings = {
    {"relu", unary<nn::relu>},
    {"relu6", unary<[](Builder &b, Value x) { return clippedTo(b, x, 0, 6); }>},
    {"hardtanh", hardTanh},
    {"leaky_relu", leakyRelu},
    {"prelu _prelu_kernel", prelu},
    {"elu celu", elu},
    {"selu", unary<[](Builder &b, Value x) { return nn::selu(b, x); }>},
    {"gelu", gelu},
    {"sigmoid special_expit", unary<plainOp<LogisticOp>>},
    {"silu", unary<[](Builder &b, Value x) { return b.mul(x, b.op<LogisticOp>(x)); }>},
    {"mish", unary<mish>},
    {"hardswish", unary<plainOp<HardSwishOp>>},
    {"hardsigmoid", unary<hardSigmoid>},
    {"softplus", softplus},
    {"log_sigmoid", unary<logSigmoid>},
    {"threshold", threshold},
    {"softshrink hardshrink", shrink},
    {"glu", glu},
    {"softmax _softmax special_softmax", alongAxis<nn::softmax>},
    {"log_softmax _log_softmax special_log_softmax", alongAxis<nn::logSoftmax>},
    {"_safe_softmax", alongAxis<safeSoftmax>},
};

} // namespace
} // namespace graphkiln::torch
