#include "optimize/Affine.h"
#include "optimize/Clamp.h"

namespace graphkiln::optimizer {
namespace {

/// XNNPACK takes no other slope.
bool isOrdinarySlope(double slope) { return std::isnormal(static_cast<float>(slope)); }

// maximum(x, x * a)  ->  leaky_relu(x) [alpha = a]
// Holds in float32 for one number a below 1.
LogicalResult fromMaximum(MaximumOp op, Rewriter &rewriter) {
  for (unsigned side : {0, 1}) {
    Value x = op->getOperand(side);
    std::optional<Affine> other = soleAffineProducer(op->getOperand(1 - side));
    if (other && other->input == x && other->isUniform() && !other->shifts() &&
        other->scale[0] < 1 && isOrdinarySlope(other->scale[0]))
      return rewriter.replaceWith(rewriter.op<LeakyReluOp>(x, {{"alpha", other->scale[0]}}));
  }
  return rewriter.decline("neither operand is a fraction of the other");
}

/// `fixed + learned * c`, for the one constant tensor `c` of an expression.
struct Slope {
  double fixed = 0;
  double learned = 0;

  bool operator==(const Slope &) const = default;
  Slope operator+(const Slope &other) const {
    return {fixed + other.fixed, learned + other.learned};
  }
  Slope operator*(double factor) const { return {fixed * factor, learned * factor}; }
};

/// A function that is a line through the origin on each side of it.
struct Hinge {
  Slope below, above;

  Hinge operator+(const Hinge &other) const { return {below + other.below, above + other.above}; }
  Hinge operator*(double factor) const { return {below * factor, above * factor}; }
  bool isFixed() const { return below.learned == 0 && above.learned == 0; }
  Hinge positivePart() const {
    return {{std::min(below.fixed, 0.0)}, {std::max(above.fixed, 0.0)}};
  }
};

/// The operand of an ABS, or of a clamp at zero, or null.
Value bentOperand(Operation *op) {
  if (llvm::isa_and_present<AbsOp>(op))
    return op->getOperand(0);
  std::optional<Clamp> clamp = matchClamp(op);
  bool isAtZero =
      clamp && (clamp->bounds == Bounds{.low = 0} || clamp->bounds == Bounds{.high = 0});
  return isAtZero ? clamp->input : Value();
}

/// Reads an expression as a hinge in `x`.
struct HingeReader {
  static constexpr int deepest = 6;

  Value x;
  Value learned;

  std::optional<Hinge> read(Value value, int depth = 0) {
    if (value == x)
      return Hinge{{1}, {1}};
    Operation *op = value.getDefiningOp();
    if (!op || depth == deepest || activationOf(op) != Activation::None)
      return std::nullopt;
    if (Value operand = bentOperand(op))
      return bend(op, read(operand, depth + 1));
    if (std::optional<Affine> affine = matchAffine(op); affine && affine->isUniform()) {
      std::optional<Hinge> inner = affine->shifts() ? std::nullopt : read(affine->input, depth + 1);
      return inner ? std::optional(*inner * affine->scale[0]) : std::nullopt;
    }
    if (auto product = dyn_cast<MulOp>(op))
      return readProduct(product, depth);
    std::optional<Hinge> lhs =
        isa<AddOp, SubOp>(op) ? read(op->getOperand(0), depth + 1) : std::nullopt;
    std::optional<Hinge> rhs = lhs ? read(op->getOperand(1), depth + 1) : std::nullopt;
    return rhs ? std::optional(*lhs + *rhs * (isa<AddOp>(op) ? 1 : -1)) : std::nullopt;
  }

private:
  static std::optional<Hinge> bend(Operation *op, std::optional<Hinge> inner) {
    if (!inner || !inner->isFixed())
      return std::nullopt;
    Hinge negativePart = (*inner * -1).positivePart() * -1;
    if (isa<AbsOp>(op))
      return inner->positivePart() + negativePart * -1;
    return isa<MinimumOp>(op) ? negativePart : inner->positivePart();
  }

  std::optional<Hinge> readProduct(MulOp op, int depth) {
    unsigned side = constantOf(op.getLhs()) ? 0 : 1;
    Value factor = op->getOperand(side);
    if (learned || !constantOf(factor) || !broadcastsInto(shapeOf(factor), shapeOf(x)))
      return std::nullopt;
    learned = factor;
    std::optional<Hinge> inner = read(op->getOperand(1 - side), depth + 1);
    return inner ? std::optional(Hinge{{0, inner->below.fixed}, {0, inner->above.fixed}})
                 : std::nullopt;
  }
};

// relu(x) - a * relu(-x),  relu(x) + a * (x - |x|) / 2,  and the like  ->  prelu(x, a)
// Holds in float32 for any sum that is x above zero and a constant multiple of x below it.
LogicalResult fromTwoSides(Operation *op, Rewriter &rewriter) {
  if (!isa<AddOp, SubOp>(op) || !isFloat32(op->getResult(0)))
    return rewriter.decline("not a float sum");
  for (Value term : op->getOperands()) {
    std::optional<Affine> scaled = soleAffineProducer(term);
    HingeReader reader{bentOperand((scaled ? scaled->input : term).getDefiningOp())};
    std::optional<Hinge> hinge = reader.x ? reader.read(op->getResult(0)) : std::nullopt;
    if (!hinge || static_cast<float>(hinge->above.fixed) != 1 || hinge->above.learned != 0 ||
        shapeOf(reader.x) != shapeOf(op->getResult(0)))
      continue;
    auto [fixed, learned] = hinge->below;
    if (learned == 0 && isOrdinarySlope(fixed))
      return rewriter.replaceWith(rewriter.op<LeakyReluOp>(reader.x, {{"alpha", fixed}}));
    if (learned != 0 && kernelBroadcasts(PreluOp::info(), reader.x, reader.learned))
      return rewriter.replaceWith(rewriter.op<PreluOp>(
          {reader.x, rewriter.add(rewriter.mul(reader.learned, learned), fixed)}));
  }
  return rewriter.decline("not the two sides of one value");
}

// prelu(x, a)  ->  leaky_relu(x) [alpha = a]
// Holds in float32 for one number a.
LogicalResult fromPrelu(PreluOp op, Rewriter &rewriter) {
  std::optional<double> slope = scalarAgainst(op.getRhs(), op.getLhs());
  if (!slope || !isFloat32(op.getLhs()) || !isOrdinarySlope(*slope))
    return rewriter.decline("no single slope");
  return rewriter.replaceWith(rewriter.op<LeakyReluOp>(op.getLhs(), {{"alpha", *slope}}));
}

const Rewrite fromMaximumRule(group::recognize, "recognize-leaky-relu", fromMaximum, 5);
const Rewrite fromTwoSidesRule(group::recognize, "recognize-leaky-relu", fromTwoSides, 5);
const Rewrite fromPreluRule(group::recognize, "recognize-leaky-relu", fromPrelu);

} // namespace
} // namespace graphkiln::optimizer
