#include "optimize/arithmetic/Polynomial.h"

namespace graphkiln::optimizer {
namespace {

constexpr int maxDepth = 6;

std::optional<Cubic> times(const Cubic &a, const Cubic &b) {
  Cubic result{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (i + j < result.size())
        result[i + j] += a[i] * b[j];
      else if (a[i] * b[j] != 0)
        return std::nullopt;
    }
  }
  return result;
}

Cubic plus(Cubic a, const Cubic &b, double factor) {
  for (auto [sum, term] : llvm::zip(a, b))
    sum += term * factor;
  return a;
}

std::optional<Cubic> combine(Operation *op, const Cubic &a, const Cubic &b) {
  if (isa<AddOp, SubOp>(op))
    return plus(a, b, isa<AddOp>(op) ? 1 : -1);
  if (isa<MulOp, SquareOp>(op))
    return times(a, b);
  if (isa<NegOp>(op))
    return plus({}, a, -1);
  if (b != Cubic{b[0]})
    return std::nullopt;
  if (isa<DivOp>(op))
    return plus({}, a, 1 / b[0]);
  std::optional<Cubic> square = times(a, a);
  if (b[0] == 3 && square)
    return times(*square, a);
  return b[0] == 2 ? square : std::nullopt;
}

std::optional<Cubic> ofValue(Value value, Value x, int depth);

std::optional<Cubic> ofOp(Operation *op, Value x, int depth) {
  if (depth == maxDepth || !isa<AddOp, SubOp, MulOp, DivOp, PowOp, SquareOp, NegOp>(op))
    return std::nullopt;
  std::optional<Cubic> lhs = ofValue(op->getOperands().front(), x, depth + 1);
  std::optional<Cubic> rhs = lhs ? ofValue(op->getOperands().back(), x, depth + 1) : std::nullopt;
  return rhs ? combine(op, *lhs, *rhs) : std::nullopt;
}

std::optional<Cubic> ofValue(Value value, Value x, int depth) {
  if (value == x)
    return Cubic{0, 1};
  if (std::optional<double> number = scalarAgainst(value, x))
    return Cubic{*number};
  Operation *op = value.getDefiningOp();
  return op && activationOf(op) == Activation::None ? ofOp(op, x, depth) : std::nullopt;
}

} // namespace

std::optional<Cubic> polynomialIn(Value value, Value x) {
  return value ? ofValue(value, x, 0) : std::nullopt;
}

std::optional<Cubic> polynomialBeforeActivation(Operation *op, Value x) { return ofOp(op, x, 0); }

bool isAbout(double value, double expected) {
  constexpr double tolerance = 2e-5;
  return std::abs(value - expected) <= tolerance * std::abs(expected);
}

bool isAbout(const std::optional<Cubic> &polynomial, const Cubic &expected) {
  return polynomial &&
         llvm::equal(*polynomial, expected, [](double a, double b) { return isAbout(a, b); });
}

} // namespace graphkiln::optimizer
