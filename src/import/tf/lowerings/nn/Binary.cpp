#include "decompose/nn/Activations.h"
#include "decompose/nn/Complex.h"
#include "decompose/nn/Elementary.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

using nn::Complex;
using RealOfTwo = Value (*)(Builder &, Value, Value);
using ComplexOfTwo = Complex (*)(Builder &, Complex, Complex);

Value apply(Builder &b, Value x, Value y, RealOfTwo onReal, ComplexOfTwo onComplex) {
  if (dtypeOf(x) == DType::String)
    unsupported("no builtin op does this to strings");
  if (!isComplex(dtypeOf(x)))
    return onReal(b, x, y);
  if (!onComplex)
    unsupported("complex numbers are not implemented for this op");
  Complex lhs = nn::splitComplex(b, x);
  return nn::joinComplex(b, onComplex(b, lhs, nn::splitComplex(b, y)));
}

template <RealOfTwo OnReal, ComplexOfTwo OnComplex = nullptr>
Values binary(const Node &node, Builder &b) {
  return {apply(b, node.input(0), node.input(1), OnReal, OnComplex)};
}

template <typename Op> Value builtin(Builder &b, Value x, Value y) { return b.binary<Op>(x, y); }
template <typename Op> Complex partwise(Builder &b, Complex x, Complex y) {
  return {b.binary<Op>(x.real, y.real), b.binary<Op>(x.imag, y.imag)};
}

Value squaredDifference(Builder &b, Value x, Value y) {
  if (isFloat(dtypeOf(x)))
    return b.binary<lite::SquaredDifferenceOp>(x, y);
  Value difference = b.sub(x, y);
  return b.mul(difference, difference);
}

// TensorFlow floors the float32 quotient. FLOOR_DIV divides in double, and stops at a zero divisor.
Value floorQuotient(Builder &b, Value x, Value y) {
  return isFloat(dtypeOf(x)) ? b.op<lite::FloorOp>(b.div(x, y)) : b.floorDiv(x, y);
}

Value zeroWhereZero(Builder &b, Value test, Value result) {
  return b.select(b.equal(test, 0), 0, result);
}
Value divNoNan(Builder &b, Value x, Value y) { return zeroWhereZero(b, y, b.div(x, y)); }
Value mulNoNan(Builder &b, Value x, Value y) { return zeroWhereZero(b, y, b.mul(x, y)); }
Value xdivy(Builder &b, Value x, Value y) { return zeroWhereZero(b, x, b.div(x, y)); }
Value xlogy(Builder &b, Value x, Value y) { return mulNoNan(b, b.op<lite::LogOp>(y), x); }
Value xlog1py(Builder &b, Value x, Value y) { return mulNoNan(b, nn::log1p(b, y), x); }

Complex complexDivNoNan(Builder &b, Complex x, Complex y) {
  Value size = nn::magnitude(b, y);
  Complex quotient = nn::divide(b, x, y);
  return {zeroWhereZero(b, size, quotient.real), zeroWhereZero(b, size, quotient.imag)};
}

Values equality(const Node &node, Builder &b) {
  // Shapes that clash are refused either way.
  node.ignoreAttrs({"incompatible_shape_error"});
  bool wantsEqual = node.op() == "Equal";
  auto compare = [&](Value x, Value y) { return wantsEqual ? b.equal(x, y) : b.notEqual(x, y); };
  if (!isComplex(dtypeOf(node.input(0))))
    return {compare(node.input(0), node.input(1))};
  Complex x = nn::splitComplex(b, node.input(0));
  Complex y = nn::splitComplex(b, node.input(1));
  Value real = compare(x.real, y.real);
  Value imag = compare(x.imag, y.imag);
  return {wantsEqual ? b.logicalAnd(real, imag) : b.logicalOr(real, imag)};
}

Values approximateEqual(const Node &node, Builder &b) {
  Value distance = nn::absolute(b, b.sub(node.input(0), node.input(1)));
  return {b.less(distance, node.floatAttr("tolerance", 1e-5F))};
}

Values complex(const Node &node, Builder &b) {
  return {nn::joinComplex(b, {node.input(0), node.input(1)})};
}

Values addN(const Node &node, Builder &b) {
  node.ignoreAttrs({"shape"});
  Value sum = node.input(0);
  for (Value term : node.inputs().drop_front())
    sum = apply(b, sum, term, builtin<lite::AddOp>, partwise<lite::AddOp>);
  return {sum};
}

Values select(const Node &node, Builder &b) {
  Value condition = node.input(0);
  // The first version lets a vector pick along the first axis.
  if (node.op() == "Select" && lite::rankOf(condition) == 1)
    condition =
        array::withUnitAxes(b, condition, 0, std::max<int64_t>(lite::rankOf(node.input(1)) - 1, 0));
  if (!isComplex(dtypeOf(node.input(1))))
    return {b.select(condition, node.input(1), node.input(2))};
  Complex x = nn::splitComplex(b, node.input(1));
  Complex y = nn::splitComplex(b, node.input(2));
  return {nn::joinComplex(
      b, {b.select(condition, x.real, y.real), b.select(condition, x.imag, y.imag)})};
}

// Where the bounds cross, TensorFlow's lower one wins.
Values clipByValue(const Node &node, Builder &b) {
  Value low = node.input(1);
  return {nn::clip(b, node.input(0), low, b.maximum(low, node.input(2)))};
}

const Lowerings binaryLowerings{
    {"Add AddV2", binary<builtin<lite::AddOp>, partwise<lite::AddOp>>},
    {"Sub", binary<builtin<lite::SubOp>, partwise<lite::SubOp>>},
    {"Mul", binary<builtin<lite::MulOp>, nn::multiply>},
    {"Div RealDiv", binary<builtin<lite::DivOp>, nn::divide>},
    {"TruncateDiv", binary<nn::truncatedDivide>},
    {"FloorDiv", binary<floorQuotient>},
    {"FloorMod", binary<builtin<lite::FloorModOp>>},
    {"Mod TruncateMod", binary<nn::truncatedRemainder>},
    {"Maximum", binary<builtin<lite::MaximumOp>>},
    {"Minimum", binary<builtin<lite::MinimumOp>>},
    {"Pow", binary<nn::power>},
    {"SquaredDifference", binary<squaredDifference>},
    {"DivNoNan", binary<divNoNan, complexDivNoNan>},
    {"MulNoNan", binary<mulNoNan>},
    {"Xdivy", binary<xdivy>},
    {"Xlogy", binary<xlogy>},
    {"Xlog1py", binary<xlog1py>},
    {"Atan2", binary<nn::atan2>},
    {"Zeta", binary<nn::zeta>},
    {"Polygamma", binary<nn::polygamma>},
    {"Complex", complex},
    {"AddN AccumulateNV2", addN},

    {"Equal NotEqual", equality},
    {"ApproximateEqual", approximateEqual},
    {"Less", binary<builtin<lite::LessOp>>},
    {"LessEqual", binary<builtin<lite::LessEqualOp>>},
    {"Greater", binary<builtin<lite::GreaterOp>>},
    {"GreaterEqual", binary<builtin<lite::GreaterEqualOp>>},
    {"LogicalAnd", binary<builtin<lite::LogicalAndOp>>},
    {"LogicalOr", binary<builtin<lite::LogicalOrOp>>},
    {"Select SelectV2", select},
    {"ClipByValue", clipByValue},

    {"BitwiseAnd", binary<nn::bitwiseAnd>},
    {"BitwiseOr", binary<nn::bitwiseOr>},
    {"BitwiseXor", binary<nn::bitwiseXor>},
    {"LeftShift", binary<nn::shiftLeft>},
    {"RightShift", binary<nn::shiftRight>},
};

} // namespace
} // namespace graphkiln::tf
