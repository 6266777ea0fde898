#include "decompose/nn/Complex.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;

/// Integers are whole already.
template <auto Function> Values rounding(const Node &node, Builder &b) {
  Value x = node.self();
  return {isFloat(dtypeOf(x)) ? Function(b, x) : x};
}

Values roundToDecimals(const Node &node, Builder &b) {
  Value x = node.self();
  auto decimals = static_cast<double>(node.integer("decimals"));
  double factor = std::pow(10, std::abs(decimals));
  return {decimals < 0 ? b.mul(b.op<RoundOp>(b.div(x, factor)), factor)
                       : b.div(b.op<RoundOp>(b.mul(x, factor)), factor)};
}

/// Python computes `int(size * 0.7)` in float64, and the last bit decides the result.
template <auto Function> Values roundedNumber(const Node &node, Builder &b) {
  constexpr size_t mostValues = 32;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(node.self());
  for (size_t next = 0; next < std::min(reached.size(), mostValues); ++next) {
    double steps = splatOf(reached[next]).value_or(0) * 0x1p12;
    if (next > 0 && steps != std::floor(steps))
      unsupported("float32 could round a size that is scaled by ", steps / 0x1p12,
                  " the wrong way\nfix the size with --input-tensor, or use integer division");
    if (Operation *op = reached[next].getDefiningOp(); op && isFloat(dtypeOf(reached[next])))
      reached.insert_range(op->getOperands());
  }
  return {toInt32(b, rounding<Function>(node, b).front())};
}

/// A test that no integer passes, or with `OfIntegers` every one.
template <auto Test, bool OfIntegers = false> Values floatTest(const Node &node, Builder &b) {
  Value x = node.self();
  return {isFloat(dtypeOf(x)) ? Test(b, x)
                              : b.fill(b.shape(x), b.intScalar(OfIntegers, DType::Bool))};
}

template <int Sign> Value isInfinityOf(Builder &b, Value x) {
  return b.logicalAnd(nn::isInf(b, x), Sign > 0 ? b.greater(x, 0) : b.less(x, 0));
}

Values nanToNum(const Node &node, Builder &b) {
  Value x = node.self();
  bool isHalf = node.result().type() == DType::Float16;
  double largest = isHalf ? 65504 : std::numeric_limits<float>::max();
  double nan = node.number("nan", 0);
  double high = node.number("posinf", largest);
  double low = node.number("neginf", -largest);
  if (!isFloat(dtypeOf(x)))
    return {x};
  Value finite = b.select(nn::isInf(b, x), b.select(b.greater(x, 0), high, low), x);
  return {b.select(nn::isNan(b, x), nan, finite)};
}

Values logit(const Node &node, Builder &b) {
  Value x = node.promoted();
  if (double margin = node.number("eps", -1); margin >= 0)
    x = b.select(b.less(x, margin), margin, b.minimum(x, 1 - margin));
  return {b.sub(b.op<LogOp>(x), nn::log1p(b, nn::negate(b, x)))};
}

Values absolute(const Node &node, Builder &b) {
  Value x = node.self();
  return {isComplex(dtypeOf(x)) ? b.op<ComplexAbsOp>(x) : nn::absolute(b, asNumbers(b, x))};
}

Values invert(const Node &node, Builder &b) {
  Value x = node.self();
  return {dtypeOf(x) == DType::Bool ? b.logicalNot(x) : nn::bitwiseNot(b, x)};
}

/// PyTorch gives 0 for a NaN.
Value signOf(Builder &b, Value x) {
  return isFloat(dtypeOf(x)) ? b.op<SignOp>(x) : nn::sign(b, asNumbers(b, x));
}

Values polygamma(const Node &node, Builder &b) {
  Value x = node.input(1, node.type());
  return {node.integer("n") == 0 ? nn::digamma(b, x)
                                 : nn::polygamma(b, node.input(0, dtypeOf(x)), x)};
}

template <auto OfReals, auto OfComplex> Values realOrComplex(const Node &node, Builder &b) {
  if (!isComplex(node.type()))
    return unary<OfReals>(node, b);
  return {nn::joinComplex(b, OfComplex(b, nn::splitComplex(b, node.self())))};
}

Value itself(Builder &, Value x) { return x; }
nn::Complex negateParts(Builder &b, nn::Complex x) {
  return {nn::negate(b, x.real), nn::negate(b, x.imag)};
}

nn::Complex partsOfSelf(const Node &node, Builder &b) { return nn::splitComplex(b, node.self()); }

Values angle(const Node &node, Builder &b) {
  if (!isComplex(dtypeOf(node.self()))) {
    Value x = node.promoted();
    return {b.select(b.less(x, 0), pi, b.select(nn::isNan(b, x), x, 0))};
  }
  nn::Complex x = partsOfSelf(node, b);
  return {nn::atan2(b, x.imag, x.real)};
}

Values polar(const Node &node, Builder &b) {
  Value size = node.input(0);
  Value turn = node.input(1);
  return {nn::joinComplex(b, {b.mul(size, b.op<CosOp>(turn)), b.mul(size, b.op<SinOp>(turn))})};
}

Values viewAsComplex(const Node &node, Builder &b) {
  require(shapeOf(node.self())[-1] == 2, "the last axis must have size 2");
  Values parts = b.unpack(node.self(), -1);
  return {nn::joinComplex(b, {parts[0], parts[1]})};
}

Values viewAsReal(const Node &node, Builder &b) {
  nn::Complex x = partsOfSelf(node, b);
  return {b.pack({x.real, x.imag}, -1)};
}

constexpr LoweringEntry partView(const char *ops, Lowering lower) {
  return view(ops, lower, nullptr, Sharing::Perhaps);
}

const Lowerings unaryLowerings = {
    anyType("abs absolute _operator.abs", absolute),
    anyType("neg negative _operator.neg", realOrComplex<nn::negate, negateParts>),
    anyType("exp", realOrComplex<plainOp<ExpOp>, nn::exponential>),
    anyType("log", realOrComplex<plainOp<LogOp>, nn::logarithm>),
    anyType("sqrt torch._sym_sqrt torch.sym_sqrt", realOrComplex<plainOp<SqrtOp>, nn::squareRoot>),
    {"rsqrt", unary<plainOp<RsqrtOp>>},
    {"square", unary<[](Builder &b, Value x) { return b.mul(x, x); }>},
    {"reciprocal", unary<[](Builder &b, Value x) { return b.div(1, x); }>},
    {"sign sgn", unary<signOf>},
    {"ceil", rounding<plainOp<CeilOp>>},
    {"floor", rounding<plainOp<FloorOp>>},
    {"round", rounding<plainOp<RoundOp>>},
    {"round.decimals", roundToDecimals},
    {"trunc fix", rounding<nn::truncate>},
    {"frac", unary<[](Builder &b, Value x) { return b.sub(x, nn::truncate(b, x)); }>},
    {"math.ceil", roundedNumber<plainOp<CeilOp>>},
    {"math.floor", roundedNumber<plainOp<FloorOp>>},
    {"math.trunc torch.sym_int", roundedNumber<nn::truncate>},
    {"torch.sym_float _operator.pos", unary<itself>},
    {"exp2 special_exp2", unary<[](Builder &b, Value x) { return b.binary<PowOp>(2, x); }>},
    {"expm1 special_expm1", unary<nn::expm1>},
    {"log1p special_log1p", unary<nn::log1p>},
    {"log2", unary<[](Builder &b, Value x) { return b.div(b.op<LogOp>(x), ln2); }>},
    {"log10", unary<[](Builder &b, Value x) { return b.div(b.op<LogOp>(x), ln10); }>},
    {"logit special_logit", logit},
    {"sin", unary<plainOp<SinOp>>},
    {"cos", unary<plainOp<CosOp>>},
    {"tan", unary<nn::tan>},
    {"asin arcsin", unary<nn::asin>},
    {"acos arccos", unary<nn::acos>},
    {"atan arctan", unary<nn::atan>},
    {"sinh", unary<nn::sinh>},
    {"cosh", unary<nn::cosh>},
    {"tanh", unary<plainOp<TanhOp>>},
    {"asinh arcsinh", unary<nn::asinh>},
    {"acosh arccosh", unary<nn::acosh>},
    {"atanh arctanh", unary<nn::atanh>},
    {"deg2rad", unary<[](Builder &b, Value x) { return b.mul(x, pi / 180); }>},
    {"rad2deg", unary<[](Builder &b, Value x) { return b.mul(x, 180 / pi); }>},
    {"erf special_erf", unary<nn::erf>},
    {"erfc special_erfc", unary<nn::erfc>},
    {"erfinv special_erfinv", unary<nn::erfinv>},
    {"special_ndtri", unary<nn::normalQuantile>},
    {"lgamma special_gammaln", unary<nn::logGamma>},
    {"digamma special_digamma", unary<nn::digamma>},
    {"polygamma special_polygamma", polygamma},
    {"isnan", floatTest<nn::isNan>},
    {"isinf", floatTest<nn::isInf>},
    {"isfinite", floatTest<nn::isFinite, true>},
    {"isposinf", floatTest<isInfinityOf<1>>},
    {"isneginf", floatTest<isInfinityOf<-1>>},
    {"nan_to_num", nanToNum},
    {"logical_not torch.sym_not",
     [](const Node &node, Builder &b) { return Values{b.logicalNot(toBool(b, node.self()))}; }},
    {"bitwise_not", invert},
    anyType("angle", angle),
    anyType("polar", polar),
    anyType("complex",
            [](const Node &node, Builder &b) {
              return Values{nn::joinComplex(b, {node.input(0), node.input(1)})};
            }),
    partView("conj _conj conj_physical _conj_physical", realOrComplex<itself, nn::conjugate>),
    partView("real",
             [](const Node &node, Builder &b) { return Values{partsOfSelf(node, b).real}; }),
    partView("imag",
             [](const Node &node, Builder &b) { return Values{partsOfSelf(node, b).imag}; }),
    partView("view_as_complex", viewAsComplex),
    partView("view_as_real", viewAsReal),
};

} // namespace
} // namespace graphkiln::torch
