#include "decompose/nn/Activations.h"
#include "decompose/nn/Complex.h"
#include "decompose/nn/Elementary.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

using nn::Complex;
using RealFunction = Value (*)(Builder &, Value);
using ComplexFunction = Complex (*)(Builder &, Complex);

template <RealFunction OnReal, ComplexFunction OnComplex = nullptr>
Values unary(const Node &node, Builder &b) {
  Value x = node.input(0);
  if (!isComplex(dtypeOf(x)))
    return {OnReal(b, x)};
  if constexpr (OnComplex == nullptr)
    unsupported("complex numbers are not implemented for this op");
  else
    return {nn::joinComplex(b, OnComplex(b, nn::splitComplex(b, x)))};
}

template <typename Op> Value builtin(Builder &b, Value x) { return b.op<Op>(x); }
template <typename Op> Value rounding(Builder &b, Value x) {
  return isInteger(dtypeOf(x)) ? x : b.op<Op>(x);
}

Value unchanged(Builder & /*b*/, Value x) { return x; }
Value reciprocal(Builder &b, Value x) { return b.div(1, x); }
Value square(Builder &b, Value x) {
  return isInteger(dtypeOf(x)) ? b.mul(x, x) : b.op<lite::SquareOp>(x);
}
Value relu6(Builder &b, Value x) { return nn::clip(b, x, b.scalarLike(x, 0), b.scalarLike(x, 6)); }
Value selu(Builder &b, Value x) { return nn::selu(b, x); }

Complex complexNegate(Builder &b, Complex x) {
  return {nn::negate(b, x.real), nn::negate(b, x.imag)};
}
Complex complexSquare(Builder &b, Complex x) { return nn::multiply(b, x, x); }
Complex complexReciprocal(Builder &b, Complex x) {
  return nn::divide(b, {b.scalarLike(x.real, 1), b.scalarLike(x.real, 0)}, x);
}
Complex complexRsqrt(Builder &b, Complex x) { return complexReciprocal(b, nn::squareRoot(b, x)); }
Complex complexSign(Builder &b, Complex x) {
  Value size = nn::magnitude(b, x);
  Value divisor = b.select(b.equal(size, 0), 1, size);
  return {b.div(x.real, divisor), b.div(x.imag, divisor)};
}

Values leakyRelu(const Node &node, Builder &b) {
  return {b.op<lite::LeakyReluOp>(node.input(0), {{"alpha", node.floatAttr("alpha", 0.2F)}})};
}

Values real(const Node &node, Builder &b) { return {nn::splitComplex(b, node.input(0)).real}; }
Values imag(const Node &node, Builder &b) { return {nn::splitComplex(b, node.input(0)).imag}; }
Values angle(const Node &node, Builder &b) {
  Complex x = nn::splitComplex(b, node.input(0));
  return {nn::atan2(b, x.imag, x.real)};
}

const Lowerings unaryLowerings{
    {"Abs", unary<nn::absolute>},
    {"Neg", unary<nn::negate, complexNegate>},
    {"Sign", unary<nn::sign, complexSign>},
    {"Inv Reciprocal", unary<reciprocal, complexReciprocal>},
    {"Square", unary<square, complexSquare>},
    {"Sqrt", unary<builtin<lite::SqrtOp>, nn::squareRoot>},
    {"Rsqrt", unary<builtin<lite::RsqrtOp>, complexRsqrt>},
    {"Ceil", unary<rounding<lite::CeilOp>>},
    {"Floor", unary<rounding<lite::FloorOp>>},
    {"Rint Round", unary<rounding<lite::RoundOp>>},
    {"IsFinite", unary<nn::isFinite>},
    {"IsInf", unary<nn::isInf>},
    {"IsNan", unary<nn::isNan>},
    {"LogicalNot", unary<builtin<lite::LogicalNotOp>>},
    {"Invert", unary<nn::bitwiseNot>},
    {"PopulationCount", unary<nn::populationCount>},

    {"Exp", unary<builtin<lite::ExpOp>, nn::exponential>},
    {"Expm1", unary<nn::expm1>},
    {"Log", unary<builtin<lite::LogOp>, nn::logarithm>},
    {"Log1p", unary<nn::log1p>},
    {"Sin", unary<builtin<lite::SinOp>>},
    {"Cos", unary<builtin<lite::CosOp>>},
    {"Tan", unary<nn::tan>},
    {"Asin", unary<nn::asin>},
    {"Acos", unary<nn::acos>},
    {"Atan", unary<nn::atan>},
    {"Sinh", unary<nn::sinh>},
    {"Cosh", unary<nn::cosh>},
    {"Tanh", unary<builtin<lite::TanhOp>>},
    {"Asinh", unary<nn::asinh>},
    {"Acosh", unary<nn::acosh>},
    {"Atanh", unary<nn::atanh>},
    {"Erf", unary<nn::erf>},
    {"Erfc", unary<nn::erfc>},
    {"Erfinv", unary<nn::erfinv>},
    {"Ndtri", unary<nn::normalQuantile>},
    {"Lgamma", unary<nn::logGamma>},
    {"Digamma", unary<nn::digamma>},

    {"Relu", unary<nn::relu>},
    {"Relu6", unary<relu6>},
    {"LeakyRelu", leakyRelu},
    {"Elu", unary<builtin<lite::EluOp>>},
    {"Selu", unary<selu>},
    {"Sigmoid", unary<builtin<lite::LogisticOp>>},
    {"Softplus", unary<nn::softplus>},
    {"Softsign", unary<nn::softsign>},

    {"Conj", unary<unchanged, nn::conjugate>},
    {"Real", real},
    {"Imag", imag},
    {"ComplexAbs", asOp<lite::ComplexAbsOp>},
    {"Angle", angle},
};

} // namespace
} // namespace graphkiln::tf
