// Elementwise ops on real and complex numbers.

#include "decompose/nn/Complex.h"
#include "decompose/nn/Elementary.h"
#include "import/stablehlo/lowerings/Common.h"

namespace graphkiln::stablehlo {
namespace {

using nn::Complex;
using UnaryRule = Value (*)(Builder &, Value);
using ComplexRule = Complex (*)(Builder &, Complex);

template <typename Op> Value plainOp(Builder &b, Value x) { return b.op<Op>(x); }

template <UnaryRule OnReal, ComplexRule OnComplex = nullptr>
Arrays unary(const Node &node, Builder &b) {
  if (isComplex(node.array(0).type()) && OnComplex == ComplexRule())
    unsupported("it is not supported for complex numbers");
  return {mapElements(b, node.array(0), [&](ArrayRef<Value> x) {
    if constexpr (OnComplex != ComplexRule())
      if (isComplex(dtypeOf(x[0])))
        return nn::joinComplex(b, OnComplex(b, nn::splitComplex(b, x[0])));
    return OnReal(b, x[0]);
  })};
}

template <Value (*Rule)(Builder &, Value, Value)> Arrays binary(const Node &node, Builder &b) {
  return {mapElements(b, {node.array(0), node.array(1)},
                      [&](ArrayRef<Value> x) { return Rule(b, x[0], x[1]); })};
}

Value cubeRoot(Builder &b, Value x) {
  return b.mul(b.op<lite::SignOp>(x), b.binary<lite::PowOp>(nn::absolute(b, x), 1.0 / 3));
}

Complex negateComplex(Builder &b, Complex x) {
  return {nn::negate(b, x.real), nn::negate(b, x.imag)};
}

Complex signOfComplex(Builder &b, Complex x) {
  Value size = nn::magnitude(b, x);
  size = b.select(b.equal(size, 0), 1, size);
  return {b.div(x.real, size), b.div(x.imag, size)};
}

Value magnitudeOf(Builder &b, Value x) {
  return isComplex(dtypeOf(x)) ? nn::magnitude(b, nn::splitComplex(b, x)) : nn::absolute(b, x);
}

template <UnaryRule Rule> Arrays ofAnyNumber(const Node &node, Builder &b) {
  return {mapElements(b, node.array(0), [&](ArrayRef<Value> x) { return Rule(b, x[0]); })};
}

Value realPart(Builder &b, Value x) { return nn::splitComplex(b, x).real; }
Value imaginaryPart(Builder &b, Value x) { return nn::splitComplex(b, x).imag; }
Value complexOf(Builder &b, Value x, Value y) { return nn::joinComplex(b, {x, y}); }

Value sumOf(Builder &b, Value x, Value y) {
  return dtypeOf(x) == DType::Bool ? b.logicalOr(x, y) : b.add(x, y);
}

Value differenceOf(Builder &b, Value x, Value y) { return b.sub(x, y); }

Value productOfTwo(Builder &b, Value x, Value y) {
  return dtypeOf(x) == DType::Bool ? b.logicalAnd(x, y) : b.mul(x, y);
}

/// The runtime stops at an integer divisor of 0, and the processor at the lowest number over -1.
Arrays divide(const Node &node, Builder &b) {
  bool wantsRest = node.op() == "remainder";
  return {mapElements(b, {node.array(0), node.array(1)}, [&](ArrayRef<Value> operands) {
    auto [x, y] = std::pair(operands[0], operands[1]);
    if (isComplex(dtypeOf(x)) && !wantsRest)
      return nn::joinComplex(b, nn::divide(b, nn::splitComplex(b, x), nn::splitComplex(b, y)));
    if (!isInteger(dtypeOf(x)))
      return wantsRest ? nn::truncatedRemainder(b, x, y) : b.div(x, y);
    Range range = node.interpreter.ranges.of(y);
    bool isNatural = range.low >= 0 && node.interpreter.ranges.of(x).low >= 0;
    auto exact = [&](Value divisor) {
      if (wantsRest)
        return isNatural ? b.floorMod(x, divisor) : nn::truncatedRemainder(b, x, divisor);
      return b.div(x, divisor);
    };
    if (range.low > 0 || range.high < -1)
      return exact(y);
    Value isZero = b.equal(y, 0);
    Value isMinusOne = range.low < 0 ? b.equal(y, -1) : Value();
    Value result = exact(b.select(isMinusOne ? b.logicalOr(isZero, isMinusOne) : isZero, 1, y));
    if (isMinusOne && !wantsRest)
      result = b.mul(result, b.select(isMinusOne, y, 1));
    return b.select(isZero, wantsRest ? x : b.intScalar(-1, dtypeOf(x)), result);
  })};
}

Value raised(Builder &b, Value x, Value y) {
  if (isComplex(dtypeOf(x)))
    unsupported("it is not supported for complex numbers");
  return nn::power(b, x, y);
}

template <bool IsMaximum> Value extremeOf(Builder &b, Value x, Value y) {
  if (dtypeOf(x) == DType::Bool)
    return IsMaximum ? b.logicalOr(x, y) : b.logicalAnd(x, y);
  // A constant goes last, where the optimiser looks for it.
  if (constantOf(x))
    std::swap(x, y);
  if (splatOf(y) == (IsMaximum ? -nn::infinity : nn::infinity))
    return x;
  return IsMaximum ? b.maximum(x, y) : b.minimum(x, y);
}

Arrays clampBetween(const Node &node, Builder &b) {
  return {mapElements(b, {node.array(1), node.array(0), node.array(2)}, [&](ArrayRef<Value> x) {
    return extremeOf<false>(b, extremeOf<true>(b, x[0], x[1]), x[2]);
  })};
}

/// Rounds to a float with fewer bits, to even. What is too small for it becomes 0.
Arrays reducePrecision(const Node &node, Builder &b) {
  constexpr int64_t ownMantissa = 23;
  constexpr int64_t ownExponent = 8;
  int64_t mantissa = node.intAttr("mantissa_bits");
  int64_t exponent = node.intAttr("exponent_bits");
  require(mantissa >= 0 && exponent >= 1, "a float has too few bits");
  return {mapElements(b, node.array(0), [&](ArrayRef<Value> x) {
    Value result = x[0];
    if (mantissa < ownMantissa) {
      int64_t last = int64_t{1} << (ownMantissa - mantissa);
      Value bits = array::bitsAs(b, x[0], DType::Int32);
      Value isOdd = b.floorMod(b.floorDiv(bits, last), 2);
      bits = b.add(b.add(bits, last / 2 - 1), isOdd);
      result = array::bitsAs(b, b.sub(bits, b.floorMod(bits, last)), DType::Float32);
    }
    if (exponent < ownExponent) {
      int highest = 1 << (exponent - 1);
      Value size = nn::absolute(b, result);
      result = b.select(b.less(size, std::ldexp(1, 2 - highest)), b.mul(result, 0), result);
      result = b.select(b.less(size, std::ldexp(1, highest)), result, b.mul(result, nn::infinity));
    }
    return result == x[0] ? result : b.select(nn::isNan(b, x[0]), x[0], result);
  })};
}

constexpr auto onElements = LoweringEntry::Elementwise;

const Lowerings arithmeticLowerings{
    {"abs", ofAnyNumber<magnitudeOf>, onElements},
    {"real", ofAnyNumber<realPart>, onElements},
    {"imag", ofAnyNumber<imaginaryPart>, onElements},
    {"negate", unary<nn::negate, negateComplex>, onElements},
    {"sign", unary<nn::sign, signOfComplex>, onElements},
    {"exponential", unary<plainOp<lite::ExpOp>, nn::exponential>, onElements},
    {"log", unary<plainOp<lite::LogOp>, nn::logarithm>, onElements},
    {"sqrt", unary<plainOp<lite::SqrtOp>, nn::squareRoot>, onElements},
    {"rsqrt", unary<plainOp<lite::RsqrtOp>>, onElements},
    {"cbrt", unary<cubeRoot>, onElements},
    {"exponential_minus_one", unary<nn::expm1>, onElements},
    {"log_plus_one", unary<nn::log1p>, onElements},
    {"logistic", unary<plainOp<lite::LogisticOp>>, onElements},
    {"tanh", unary<plainOp<lite::TanhOp>>, onElements},
    {"sine", unary<plainOp<lite::SinOp>>, onElements},
    {"cosine", unary<plainOp<lite::CosOp>>, onElements},
    {"tan mhlo.tan", unary<nn::tan>, onElements},
    {"chlo.erf mhlo.erf", unary<nn::erf>, onElements},
    {"floor", unary<plainOp<lite::FloorOp>>, onElements},
    {"ceil", unary<plainOp<lite::CeilOp>>, onElements},
    {"round_nearest_even", unary<plainOp<lite::RoundOp>>, onElements},
    {"round_nearest_afz", unary<nn::roundAwayFromZero>, onElements},
    {"is_finite", unary<nn::isFinite>, onElements},
    {"reduce_precision", reducePrecision, onElements},
    {"add", binary<sumOf>, onElements},
    {"subtract", binary<differenceOf>, onElements},
    {"multiply", binary<productOfTwo>, onElements},
    {"divide remainder", divide, onElements},
    {"power", binary<raised>, onElements},
    {"atan2", binary<nn::atan2>, onElements},
    {"complex", binary<complexOf>, onElements},
    {"maximum", binary<extremeOf<true>>, onElements},
    {"minimum", binary<extremeOf<false>>, onElements},
    {"clamp", clampBetween, onElements},
};

} // namespace
} // namespace graphkiln::stablehlo
