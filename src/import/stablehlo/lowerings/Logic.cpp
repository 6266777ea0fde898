// Comparisons, selections, casts and bits.

#include "decompose/nn/Complex.h"
#include "decompose/nn/Elementary.h"
#include "import/stablehlo/lowerings/Common.h"

namespace graphkiln::stablehlo {
namespace {

enum class Direction : uint8_t { Equal, NotEqual, GreaterEqual, Greater, LessEqual, Less };

std::optional<bool> settledByRanges(Direction direction, Range x, Range y) {
  using enum Direction;
  if (direction == Greater || direction == LessEqual)
    std::swap(x, y);
  if (direction == Equal || direction == NotEqual)
    return x.high < y.low || y.high < x.low ? std::optional(direction == NotEqual) : std::nullopt;
  if (x.high < y.low || x.low >= y.high)
    return (x.high < y.low) == (direction == Less || direction == Greater);
  return std::nullopt;
}

Value compared(Builder &b, Direction direction, Value x, Value y) {
  switch (direction) {
  case Direction::Equal: return b.equal(x, y);
  case Direction::NotEqual: return b.notEqual(x, y);
  case Direction::GreaterEqual: return b.greaterEqual(x, y);
  case Direction::Greater: return b.greater(x, y);
  case Direction::LessEqual: return b.lessEqual(x, y);
  case Direction::Less: break;
  }
  return b.less(x, y);
}

Arrays compare(const Node &node, Builder &b) {
  constexpr int64_t totalOrderType = 2;
  int64_t number = node.intAttr("comparison_direction");
  require(number >= 0 && number <= static_cast<int64_t>(Direction::Less), "no such comparison");
  auto direction = static_cast<Direction>(number);
  return {mapElements(b, {node.array(0), node.array(1)}, [&](ArrayRef<Value> x) {
    DType type = dtypeOf(x[0]);
    const Ranges &ranges = node.interpreter.ranges;
    if (isInteger(type))
      if (auto settled = settledByRanges(direction, ranges.of(x[0]), ranges.of(x[1])))
        return b.intScalar(*settled, DType::Bool);
    if (isFloat(type) && node.intAttr("compare_type") == totalOrderType)
      return compared(b, direction, totalOrder(b, x[0]), totalOrder(b, x[1]));
    if (auto size = x[0].getDefiningOp<lite::AbsOp>();
        size && direction == Direction::Equal && splatOf(x[1]) == nn::infinity)
      return nn::isInf(b, size.getInput());
    if (!isComplex(type))
      return compared(b, direction, x[0], x[1]);
    auto [left, right] = std::pair(nn::splitComplex(b, x[0]), nn::splitComplex(b, x[1]));
    return b.select(b.equal(left.real, right.real), compared(b, direction, left.imag, right.imag),
                    compared(b, direction, left.real, right.real));
  })};
}

Arrays selectElements(const Node &node, Builder &b) {
  return {mapElements(b, {node.array(1), node.array(2), node.array(0)}, [&](ArrayRef<Value> x) {
    std::optional<double> known = splatOf(x[2]);
    return known ? x[*known != 0 ? 0 : 1] : b.select(x[2], x[0], x[1]);
  })};
}

bool isHalfWidth(DType type) { return type == DType::Float16 || type == DType::BFloat16; }

Value converted(const Node &node, Builder &b, Value x) {
  DType target = node.type();
  if (isComplex(target))
    return isComplex(dtypeOf(x))
               ? x
               : nn::joinComplex(b, nn::splitComplex(b, b.cast(x, DType::Float32)));
  if (isComplex(dtypeOf(x)))
    x = nn::splitComplex(b, x).real;
  if (node.exactType() == DType::Float64)
    return node.interpreter.float64.cast(b, x);
  // XLA saturates. For these types the runtime would wrap around.
  if (isFloat(dtypeOf(x)) && isInteger(target) && bitWidth(target) < 32)
    x = nn::clamp(b, x, lowestOf(target), highestOf(target));
  else if (isFloat(dtypeOf(x)) && target == DType::UInt32)
    x = b.minimum(b.cast(nn::clamp(b, x, 0, 0x1p32), DType::Int64), UINT32_MAX);
  x = b.cast(x, target);
  // Weights and inputs are rounded as the program asks. What is computed from them keeps its
  // precision, as XLA too allows itself.
  bool rounds = isHalfWidth(node.exactType()) && (constantOf(x) || isa<mlir::BlockArgument>(x));
  return rounds ? b.cast(b.cast(x, node.exactType()), target) : x;
}

Arrays convert(const Node &node, Builder &b) {
  return {
      mapElements(b, node.array(0), [&](ArrayRef<Value> x) { return converted(node, b, x[0]); })};
}

Arrays bitcast(const Node &node, Builder &b) {
  const Array &input = node.array(0);
  DType from = declaredType(node.source->getOperand(0).getType());
  DType to = node.exactType();
  if (from == to)
    return {input};
  for (DType type : {from, to})
    if (type == DType::Float64 || type == DType::Complex128)
      unsupported("the bits of ", type, " are lost in narrowing it");
  auto reinterpret = [&](ArrayRef<Value> x) {
    return b.cast(array::bitsAs(b, b.cast(x[0], from), to), node.type());
  };
  if (bitWidth(from) == bitWidth(to))
    return {mapElements(b, input, reinterpret)};
  return {reinterpret(input.dense(b))};
}

Value notOf(Builder &b, Value x) {
  return dtypeOf(x) == DType::Bool ? b.logicalNot(x) : nn::bitwiseNot(b, x);
}

Value andOf(Builder &b, Value x, Value y) {
  if (dtypeOf(x) == DType::Bool)
    return b.logicalAnd(x, y);
  std::optional<double> mask = splatOf(y);
  bool keepsLowBits = mask && *mask >= 0 && *mask < static_cast<double>(highestOf(dtypeOf(x))) &&
                      *mask < INT32_MAX && std::has_single_bit(static_cast<uint64_t>(*mask) + 1);
  return keepsLowBits && dtypeOf(x) != DType::UInt64 ? b.floorMod(x, *mask + 1)
                                                     : nn::bitwiseAnd(b, x, y);
}

Value orOf(Builder &b, Value x, Value y) {
  return dtypeOf(x) == DType::Bool ? b.logicalOr(x, y) : nn::bitwiseOr(b, x, y);
}

Value xorOf(Builder &b, Value x, Value y) {
  return dtypeOf(x) == DType::Bool ? b.notEqual(x, y) : nn::bitwiseXor(b, x, y);
}

DType integerLike(DType type, bool hasSign) {
  require(isInteger(type), "a bitwise op is given ", type);
  return dtypeNamed(text(hasSign ? "int" : "uint", bitWidth(type))).value_or(type);
}

/// A count beyond the width of the type, or below 0, shifts everything out.
Arrays shift(const Node &node, Builder &b) {
  DType type = node.array(0).type();
  bool isArithmetic = node.op() == "shift_right_arithmetic";
  DType through = node.op() == "shift_left" ? type : integerLike(type, isArithmetic);
  return {mapElements(b, {node.array(0), node.array(1)}, [&](ArrayRef<Value> x) {
    Range range = node.interpreter.ranges.of(x[1]);
    Value count = b.cast(x[1], DType::Int64);
    Value isInside;
    if (range.low < 0 || range.high >= bitWidth(type)) {
      isInside = b.logicalAnd(b.greaterEqual(count, 0), b.less(count, bitWidth(type)));
      count = b.select(isInside, count, bitWidth(type) - 1);
    }
    Value moved = (node.op() == "shift_left" ? nn::shiftLeft : nn::shiftRight)(
        b, array::bitsAs(b, x[0], through), b.cast(count, through));
    moved = array::bitsAs(b, moved, type);
    return isInside && !isArithmetic ? b.select(isInside, moved, 0) : moved;
  })};
}

Value setBits(Builder &b, Value x) { return b.cast(nn::populationCount(b, x), dtypeOf(x)); }

/// Counts the powers of two that the number does not reach.
Value leadingZeros(Builder &b, Value x) {
  DType type = dtypeOf(x);
  int width = bitWidth(type);
  DType withSign = integerLike(type, true);
  Ints powers;
  for (int bit = 0; bit < width - 1; ++bit)
    powers.push_back(int64_t{1} << bit);
  x = array::bitsAs(b, x, withSign);
  Value isBelow =
      b.less(b.expandDims(x, -1), b.constant(Tensor::fromInts(withSign, width - 1, powers)));
  Value count = b.add(b.reduce<lite::SumOp>(b.cast(isBelow, DType::Int32), rankOf(x)), 1);
  return b.cast(b.select(b.less(x, 0), 0, count), type);
}

template <Value (*Rule)(Builder &, Value)> Arrays onBits(const Node &node, Builder &b) {
  return {mapElements(b, node.array(0), [&](ArrayRef<Value> x) { return Rule(b, x[0]); })};
}

template <Value (*Rule)(Builder &, Value, Value)> Arrays onTwoBits(const Node &node, Builder &b) {
  require(!isFloat(node.type()) && !isComplex(node.type()) && node.array(0).type() == node.type(),
          "a bitwise op is given ", node.array(0).type());
  return {mapElements(b, {node.array(0), node.array(1)},
                      [&](ArrayRef<Value> x) { return Rule(b, x[0], x[1]); })};
}

const Lowerings logicLowerings{
    {"compare", compare, LoweringEntry::Elementwise},
    {"select", selectElements, LoweringEntry::Elementwise},
    {"convert", convert, LoweringEntry::Elementwise},
    {"bitcast_convert", bitcast, LoweringEntry::Elementwise, "not float64 or complex128"},
    {"not", onBits<notOf>, LoweringEntry::Elementwise},
    {"popcnt", onBits<setBits>, LoweringEntry::Elementwise},
    {"count_leading_zeros", onBits<leadingZeros>, LoweringEntry::Elementwise},
    {"and", onTwoBits<andOf>, LoweringEntry::Elementwise},
    {"or", onTwoBits<orOf>, LoweringEntry::Elementwise},
    {"xor", onTwoBits<xorOf>, LoweringEntry::Elementwise},
    {"shift_left shift_right_logical shift_right_arithmetic", shift, LoweringEntry::Elementwise},
};

} // namespace
} // namespace graphkiln::stablehlo
