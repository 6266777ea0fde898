// GELU and hard swish are both `x * gate(x)`. Exporters spread the constants over that product in
// many ways, so the gate is compared as a function rather than as a tree of ops.

#include "decompose/nn/Elementary.h"
#include "optimize/Affine.h"
#include "optimize/Clamp.h"
#include "optimize/arithmetic/Polynomial.h"

namespace graphkiln::optimizer {
namespace {

constexpr int longestGateChain = 4;

/// `core * scale + shift`.
struct Gate {
  Value core;
  double scale = 1;
  double shift = 0;
};

/// Takes the numbers off a value, down to the function that is not linear.
Gate gateOf(Value value) {
  Gate gate{value};
  for (int i = 0; i < longestGateChain && !nn::matchErf(gate.core) && !nn::matchErfc(gate.core);
       ++i) {
    Operation *op = gate.core.getDefiningOp();
    std::optional<Affine> affine = matchAffine(op);
    if (!affine || !affine->isUniform() || activationOf(op) != Activation::None)
      break;
    gate = {affine->input, gate.scale * affine->scale[0],
            gate.scale * affine->shift[0] + gate.shift};
  }
  return gate;
}

/// `factor * x * gate`.
struct Product {
  Value x;
  Gate gate;
  double factor = 1;
};

/// Each way to read a float32 MUL as such a product.
SmallVector<Product, 2> productsOf(MulOp op) {
  SmallVector<Product, 2> products;
  if (!isFloat32(op.getOutput()) || op.getActivation() != Activation::None ||
      constantOf(op.getLhs()) || constantOf(op.getRhs()))
    return products;
  for (unsigned side : {0, 1}) {
    Product product{op->getOperand(side), gateOf(op->getOperand(1 - side))};
    std::optional<Affine> scaled = soleAffineProducer(product.x);
    if (scaled && scaled->isUniform() && !scaled->shifts())
      product = {scaled->input, product.gate, scaled->scale[0]};
    products.push_back(product);
  }
  return products;
}

/// A factor that is left over usually cancels against the next op.
Value withFactor(Builder &b, Value value, double factor) {
  return static_cast<float>(factor) == 1 ? value : b.mul(value, factor);
}

// x * (1 + erf(x / √2)) / 2,  x * erfc(-x / √2) / 2      ->  gelu(x)
// x * (1 + tanh(√(2 / π) * (x + 0.044715 x³))) / 2       ->  gelu(x) [approximate]
// Holds in float32, with any factor in the place of 1/2.
LogicalResult recognizeGelu(MulOp op, Rewriter &rewriter) {
  constexpr double erfSlope = 1 / std::numbers::sqrt2;
  constexpr double tanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  for (auto [x, gate, factor] : productsOf(op)) {
    bool addsOne = isAbout(gate.shift, gate.scale);
    auto tanh = gate.core.getDefiningOp<TanhOp>();
    bool isApproximate =
        addsOne && tanh &&
        isAbout(polynomialIn(tanh.getInput(), x), {0, tanhSlope, 0, tanhSlope * 0.044715});
    bool isExact =
        (addsOne && isAbout(polynomialIn(nn::matchErf(gate.core), x), {0, erfSlope})) ||
        (gate.shift == 0 && isAbout(polynomialIn(nn::matchErfc(gate.core), x), {0, -erfSlope}));
    if (isExact || isApproximate)
      return rewriter.replaceWith(
          withFactor(rewriter, rewriter.op<GeluOp>(x, {{"approximate", isApproximate}}),
                     2 * factor * gate.scale));
  }
  return rewriter.decline("no factor is the gate of a GELU of the other");
}

struct ClampedLine {
  Cubic line;
  Bounds bounds;
};

std::optional<ClampedLine> clampedLine(Value value, Value x) {
  Bounds bounds;
  for (int i = 0; i < longestGateChain && value != x; ++i) {
    std::optional<Clamp> clamp = matchClamp(value.getDefiningOp());
    if (!clamp)
      break;
    bounds = bounds.after(clamp->bounds);
    value = clamp->input;
  }
  Operation *op = value.getDefiningOp();
  std::optional<Bounds> fused = op && value != x ? boundsOf(activationOf(op)) : std::nullopt;
  std::optional<Cubic> line = fused ? polynomialBeforeActivation(op, x) : polynomialIn(value, x);
  if (!line)
    return std::nullopt;
  return ClampedLine{*line, bounds.after(fused.value_or(Bounds()))};
}

// x * relu6(x + 3) / 6,  x * clamp(x / 6 + 1/2, 0, 1)  ->  hard_swish(x)
// Holds in float32 for any gate that rises in a line from 0 at x = -3 to its top at x = 3.
LogicalResult recognizeHardSwish(MulOp op, Rewriter &rewriter) {
  for (auto [x, gate, factor] : productsOf(op)) {
    std::optional<ClampedLine> ramp = clampedLine(gate.core, x);
    if (!ramp)
      continue;
    auto [low, high] = ramp->bounds;
    if (std::isnormal(high - low) && isAbout(-gate.shift, gate.scale * low) &&
        isAbout(ramp->line, {(low + high) / 2, (high - low) / 6}))
      return rewriter.replaceWith(
          withFactor(rewriter, rewriter.op<HardSwishOp>(x), factor * gate.scale * (high - low)));
  }
  return rewriter.decline("no factor is the hard sigmoid of the other");
}

const Rewrite recognizeGeluRule(group::recognize, "recognize-gelu", recognizeGelu, 5);
const Rewrite recognizeHardSwishRule(group::recognize, "recognize-hard-swish", recognizeHardSwish,
                                     5);

} // namespace
} // namespace graphkiln::optimizer
