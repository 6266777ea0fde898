// Ops of two or three operands, which broadcast. Python's own work on computed numbers alike.

#include "decompose/nn/Activations.h"
#include "decompose/nn/Complex.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

nn::Complex partsAt(const Node &node, Builder &b, size_t index) {
  Value x = node.input(index);
  return nn::splitComplex(b, isComplex(dtypeOf(x)) ? x : toFloat(b, x));
}

template <typename Op> Values sumOrDifference(const Node &node, Builder &b) {
  size_t first = node.op() == "rsub" ? 1 : 0;
  auto combine = [&](Value x, Value y) { return b.binary<Op>(x, scaledBy(node, b, y, "alpha")); };
  DType type = node.type(0, false);
  if (!isComplex(type)) {
    Value x = node.input(first, type);
    return {combine(x, node.input(1 - first, type))};
  }
  nn::Complex x = partsAt(node, b, first);
  nn::Complex y = partsAt(node, b, 1 - first);
  return {nn::joinComplex(b, {combine(x.real, y.real), combine(x.imag, y.imag)})};
}

template <typename Op, auto OfComplex> Values productOrQuotient(const Node &node, Builder &b) {
  if (!isComplex(node.type()))
    return binary<binaryOp<Op>>(node, b);
  nn::Complex x = partsAt(node, b, 0);
  if (isComplex(dtypeOf(node.input(1))))
    return {nn::joinComplex(b, OfComplex(b, x, partsAt(node, b, 1)))};
  Value y = node.input(1, DType::Float32);
  return {nn::joinComplex(b, {b.binary<Op>(x.real, y), b.binary<Op>(x.imag, y)})};
}

/// As Python's, which first takes off the remainder: 1 // 0.1 is 9.
Value flooredQuotient(Builder &b, Value x, Value y) {
  int exponent = 0;
  if (!isFloat(dtypeOf(x)) || std::frexp(splatOf(y).value_or(0), &exponent) == 0.5)
    return b.floorDiv(x, y);
  Value whole = b.op<RoundOp>(b.div(b.sub(x, b.floorMod(x, y)), y));
  return b.select(nn::isNan(b, whole), b.floorDiv(x, y), whole);
}

Values divide(const Node &node, Builder &b) {
  using Rounded = Values (*)(const Node &, Builder &);
  return node.choiceAttr<Rounded>("rounding_mode", {{"", productOrQuotient<DivOp, nn::divide>},
                                                    {"trunc", binary<nn::truncatedDivide>},
                                                    {"floor", binary<flooredQuotient>}})(node, b);
}

/// Of `product + mask`, as attention has it, the mask. Else null.
Value maskOfScores(Value scores) {
  auto sum = scores.getDefiningOp<AddOp>();
  Operation *source = sum ? sum->getOperand(0).getDefiningOp() : nullptr;
  while (llvm::isa_and_present<ReshapeOp>(source))
    source = source->getOperand(0).getDefiningOp();
  return llvm::isa_and_present<BatchMatMulOp>(source) ? sum->getOperand(1) : Value();
}

template <typename Op> Values compare(const Node &node, Builder &b) {
  Value x = node.input(0, commonType(node));
  Value y = node.input(1, dtypeOf(x));
  // Without XNNPACK a sum stops at the lowest float, so the mask is asked instead.
  if (Value mask = maskOfScores(x); mask && shapeOf(y) == Shape() && splatOf(y) == -infinity)
    return {b.broadcastTo(b.binary<Op>(mask, y), b.shape(x))};
  return {b.binary<Op>(x, y)};
}

template <typename Op> Values logical(const Node &node, Builder &b) {
  Value x = node.input(0, DType::Bool);
  return {b.binary<Op>(x, node.input(1, DType::Bool))};
}

template <typename OfBools, auto OfIntegers> Values bitwise(const Node &node, Builder &b) {
  return node.type() == DType::Bool ? logical<OfBools>(node, b) : binary<OfIntegers>(node, b);
}

Value hasSignBit(Builder &b, Value x) {
  return b.less(
      isFloat(dtypeOf(x)) ? array::bitsAs(b, toFloat(b, x), DType::Int32) : asNumbers(b, x), 0);
}

Value copySign(Builder &b, Value x, Value y) {
  Value size = nn::absolute(b, x);
  return b.select(hasSignBit(b, y), nn::negate(b, size), size);
}

template <typename Op> Value ignoringNan(Builder &b, Value x, Value y) {
  Value picked = b.binary<Op>(x, y);
  return isFloat(dtypeOf(x)) ? b.select(nn::isNan(b, x), y, b.select(nn::isNan(b, y), x, picked))
                             : picked;
}

Value timesLogarithm(Builder &b, Value x, Value y) {
  Value isZero = b.logicalAnd(b.equal(x, 0), b.equal(y, y));
  return b.select(isZero, 0, b.mul(x, b.op<LogOp>(y)));
}

Value logAddExp(Builder &b, Value x, Value y) {
  Value gap = b.select(b.equal(x, y), 0, nn::absolute(b, b.sub(x, y)));
  return b.add(b.maximum(x, y), nn::softplus(b, nn::negate(b, gap)));
}

/// The bits of a float count up with its magnitude.
Value nextAfter(Builder &b, Value x, Value y) {
  Value bits = array::bitsAs(b, x, DType::Int32);
  Value grows = b.equal(b.greater(y, x), b.greater(x, 0));
  Value stepped = b.add(bits, b.select(grows, b.intScalar(1), -1));
  Value least = b.select(b.less(y, 0), b.intScalar(INT32_MIN + 1), 1);
  Value next = array::bitsAs(b, b.select(b.equal(x, 0), least, stepped), DType::Float32);
  return b.select(b.logicalOr(b.less(x, y), b.greater(x, y)), next,
                  b.select(nn::isNan(b, x), x, y));
}

Values clamp(const Node &node, Builder &b) {
  DType type = node.type(0, false);
  Value x = node.input(0, type);
  Value low = node.optional("min", type);
  return {nn::clip(b, x, low, node.optional("max", type))};
}

Values where(const Node &node, Builder &b) {
  Values choices{node.input(1, node.type()), node.input(2, node.type())};
  return {b.select(node.input(0, DType::Bool), choices[0], choices[1])};
}

Values maskedFill(const Node &node, Builder &b) {
  Value x = node.promoted();
  Value value = node.tensor("value", node.type());
  return {b.select(node.tensor("mask", DType::Bool), value, x)};
}

Values lerp(const Node &node, Builder &b) {
  Value start = node.promoted();
  Value span = b.sub(node.input(1, node.type()), start);
  return {b.add(start, b.mul(span, node.input(2, node.type())))};
}

template <typename Op> Values addCombined(const Node &node, Builder &b) {
  Value first = scaledBy(node, b, node.input(1, node.type()), "value");
  Value term = b.binary<Op>(first, node.input(2, node.type()));
  return {b.add(node.promoted(), term)};
}

Values isIn(const Node &node, Builder &b) {
  node.ignoreAttrs({"assume_unique"});
  Value x = node.input(0, commonType(node));
  Value column = b.expandDims(x, -1);
  Value matches = b.equal(column, array::flatten(b, node.input(1, dtypeOf(x))));
  Value found = b.reduce<ReduceAnyOp>(matches, rankOf(x));
  return {node.boolAttr("invert") ? b.logicalNot(found) : found};
}

const Lowerings arithmeticLowerings = {
    anyType("add _operator.add", sumOrDifference<AddOp>),
    anyType("sub subtract rsub _operator.sub", sumOrDifference<SubOp>),
    anyType("mul multiply _operator.mul", productOrQuotient<MulOp, nn::multiply>),
    anyType("div divide true_divide _operator.truediv", divide),
    {"floor_divide _operator.floordiv", binary<flooredQuotient>},
    {"remainder _operator.mod", binary<binaryOp<FloorModOp>>},
    {"fmod", binary<nn::truncatedRemainder>},
    {"pow float_power _operator.pow", binary<nn::power>},
    {"maximum max.other torch.sym_max", binary<binaryOp<MaximumOp>>},
    {"minimum min.other torch.sym_min", binary<binaryOp<MinimumOp>>},
    {"fmax prims.fmax", binary<ignoringNan<MaximumOp>>},
    {"fmin prims.fmin", binary<ignoringNan<MinimumOp>>},
    {"atan2 arctan2", binary<nn::atan2>},
    {"hypot", binary<[](Builder &b, Value x, Value y) { return nn::magnitude(b, {x, y}); }>},
    {"copysign", binary<copySign>},
    {"signbit", [](const Node &node, Builder &b) { return Values{hasSignBit(b, node.self())}; }},
    {"nextafter", binary<nextAfter>},
    {"xlogy special_xlogy", binary<timesLogarithm>},
    {"logaddexp", binary<logAddExp>},
    {"special_zeta", binary<nn::zeta>},
    {"eq _operator.eq", compare<EqualOp>},
    {"ne not_equal _operator.ne", compare<NotEqualOp>},
    {"lt less _operator.lt", compare<LessOp>},
    {"le less_equal _operator.le", compare<LessEqualOp>},
    {"gt greater _operator.gt", compare<GreaterOp>},
    {"ge greater_equal _operator.ge", compare<GreaterEqualOp>},
    {"logical_and", logical<LogicalAndOp>},
    {"logical_or", logical<LogicalOrOp>},
    {"logical_xor", logical<NotEqualOp>},
    {"bitwise_and __and__ _operator.and_", bitwise<LogicalAndOp, nn::bitwiseAnd>},
    {"bitwise_or __or__ _operator.or_", bitwise<LogicalOrOp, nn::bitwiseOr>},
    {"bitwise_xor __xor__", bitwise<NotEqualOp, nn::bitwiseXor>},
    {"bitwise_left_shift __lshift__ _operator.lshift", binary<nn::shiftLeft>},
    {"bitwise_right_shift __rshift__ _operator.rshift", binary<nn::shiftRight>},
    {"clamp clip clamp_min clamp_max", clamp},
    {"where torch.sym_ite", where},
    {"masked_fill", maskedFill},
    {"lerp", lerp},
    {"addcmul", addCombined<MulOp>},
    {"addcdiv", addCombined<DivOp>},
    {"isin", isIn},
};

} // namespace
} // namespace graphkiln::torch
