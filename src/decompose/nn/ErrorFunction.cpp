// The polynomials are minimax fits to double-precision values, good to 2e-6 or better.

#include "decompose/nn/Elementary.h"

namespace graphkiln::nn {
namespace {

/// Beyond this, erf rounds to 1.
constexpr double erfLimit = 4;
/// atanh(erf(x)) / x, in x^2.
constexpr std::array erfFit{1.42010642e-07,  -5.67063049e-06, 8.76474011e-05, -0.000619804337,
                            -0.000191815274, 0.102769052,     1.12837927};
/// log(erfc(x) / t) + x^2, in t = 2 / (2 + x).
constexpr std::array erfcFit{-0.183635823, 0.733889388, -0.969951258, 0.320757966,
                             -0.024100874, 0.389231629, 0.999332154,  -1.26552381};
/// erfinv(x) / x, in w - 2.5 with w = -log(1 - x^2) up to 5.
constexpr std::array centralFit{3.1565198e-07,  -3.18575873e-06, -4.09433983e-06, 0.000217335103,
                                -0.00125463119, -0.00417625714,  0.246641421,     1.50140918};
/// erfinv(x) / (x sqrt(w)), in 1 / sqrt(w) for larger w.
constexpr std::array tailFit{-71.8204538, 133.731983,  -97.3032154,  35.3513382,
                             -5.97143641, 0.141257524, -0.118954998, 1.00282689};

/// `complement` is `1 - x^2`, which the caller may know more precisely than `x`.
Value inverseErf(Builder &b, Value x, Value complement) {
  Value w = negate(b, b.op<lite::LogOp>(complement));
  Value root = b.op<lite::SqrtOp>(w);
  Value central = polynomial(b, b.sub(w, 2.5), centralFit);
  Value tail = b.mul(root, polynomial(b, b.div(1, root), tailFit));
  return b.mul(x, b.select(b.less(w, 5), central, tail));
}

// Each of these takes null and gives null, so that they chain.

template <typename Op> Value operandOf(Value value, unsigned index = 0) {
  auto op = value ? value.getDefiningOp<Op>() : Op();
  return op ? op->getOperand(index) : Value();
}

bool isNumber(Value value, double number) {
  return value && lite::splatOf(value) == static_cast<float>(number);
}

template <typename Op> Value besideNumber(Value value, double number) {
  return isNumber(operandOf<Op>(value, 1), number) ? operandOf<Op>(value) : Value();
}

/// The argument of `polynomial(b, argument, coefficients)`.
Value matchPolynomial(Value sum, ArrayRef<double> coefficients) {
  Value argument;
  for (double coefficient : llvm::reverse(coefficients.drop_front())) {
    Value term = besideNumber<lite::AddOp>(sum, coefficient);
    Value factor = operandOf<lite::MulOp>(term);
    if (!factor || (argument && factor != argument))
      return {};
    argument = factor;
    sum = operandOf<lite::MulOp>(term, 1);
  }
  return isNumber(sum, coefficients.front()) ? argument : Value();
}

} // namespace

Value erf(Builder &b, Value x) {
  Value bounded = b.maximum(b.minimum(x, erfLimit), -erfLimit);
  return b.op<lite::TanhOp>(b.mul(bounded, polynomial(b, b.op<lite::SquareOp>(bounded), erfFit)));
}

Value matchErf(Value result) {
  Value scaled = operandOf<lite::TanhOp>(result);
  Value bounded = operandOf<lite::MulOp>(scaled);
  Value square = matchPolynomial(operandOf<lite::MulOp>(scaled, 1), erfFit);
  if (operandOf<lite::SquareOp>(square) != bounded)
    return {};
  return besideNumber<lite::MinimumOp>(besideNumber<lite::MaximumOp>(bounded, -erfLimit), erfLimit);
}

Value erfc(Builder &b, Value x) {
  Value t = b.div(2, b.add(absolute(b, x), 2));
  Value fit = polynomial(b, t, erfcFit);
  Value tail = b.mul(t, b.op<lite::ExpOp>(b.sub(fit, b.op<lite::SquareOp>(x))));
  return b.select(b.less(x, 0), b.sub(2, tail), tail);
}

Value matchErfc(Value result) {
  Value x = besideNumber<lite::LessOp>(operandOf<lite::SelectV2Op>(result), 0);
  Value reflected = operandOf<lite::SelectV2Op>(result, 1);
  Value tail = operandOf<lite::SelectV2Op>(result, 2);
  Value t = operandOf<lite::MulOp>(tail);
  Value exponent = operandOf<lite::ExpOp>(operandOf<lite::MulOp>(tail, 1));
  Value size = besideNumber<lite::AddOp>(operandOf<lite::DivOp>(t, 1), 2);
  bool matches = isNumber(operandOf<lite::SubOp>(reflected), 2) &&
                 operandOf<lite::SubOp>(reflected, 1) == tail &&
                 matchPolynomial(operandOf<lite::SubOp>(exponent), erfcFit) == t &&
                 operandOf<lite::SquareOp>(operandOf<lite::SubOp>(exponent, 1)) == x &&
                 isNumber(operandOf<lite::DivOp>(t), 2) && operandOf<lite::AbsOp>(size) == x;
  return matches ? x : Value();
}

Value erfinv(Builder &b, Value x) { return inverseErf(b, x, b.mul(b.sub(1, x), b.add(x, 1))); }

Value normalQuantile(Builder &b, Value p) {
  Value twice = b.mul(p, 2);
  Value complement = b.mul(twice, b.mul(b.sub(1, p), 2));
  return b.mul(inverseErf(b, b.sub(twice, 1), complement), std::numbers::sqrt2);
}

} // namespace graphkiln::nn
