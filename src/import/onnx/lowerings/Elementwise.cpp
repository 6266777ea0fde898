#include "decompose/nn/Activations.h"
#include "decompose/nn/Elementary.h"
#include "import/onnx/format/ElementTypes.h"
#include "import/onnx/lowerings/Common.h"
#include "support/Job.h"

namespace graphkiln::onnx {
namespace {

template <Value (*Function)(Builder &, Value, Value)> Values paired(const Node &node, Builder &b) {
  return {Function(b, node.input(0), node.input(1))};
}

template <typename Op> Values chained(const Node &node, Builder &b) {
  Value result = node.input(0);
  for (size_t index = 1; index < node.inputCount(); ++index)
    result = b.binary<Op>(result, node.input(index));
  return {result};
}

Values mean(const Node &node, Builder &b) {
  return {b.div(chained<AddOp>(node, b).front(), node.inputCount())};
}

Values reciprocal(const Node &node, Builder &b) { return {b.div(1, node.input(0))}; }

Values divide(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value y = node.input(1);
  // Sizes divide in int32, for which the runtime has a kernel.
  if (holdsSizes(x) && holdsSizes(y))
    return {b.cast(b.div(toInt32(b, x), toInt32(b, y)), dtypeOf(x))};
  return {b.div(x, y)};
}

Values modulo(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value y = node.input(1);
  return {node.boolAttr("fmod") ? nn::truncatedRemainder(b, x, y) : b.floorMod(x, y)};
}

/// Truncates. Newton's step in integers mends what float32 rounds, and is at most one too high.
Value integerRoot(Builder &b, Value x) {
  Value guess = b.maximum(b.cast(b.op<SqrtOp>(toFloat(b, x)), dtypeOf(x)), 1);
  Value root = b.div(b.add(guess, b.div(x, guess)), 2);
  return b.sub(root, b.cast(b.greater(root, b.div(x, b.maximum(root, 1))), dtypeOf(x)));
}

Values power(const Node &node, Builder &b) {
  Value base = node.input(0);
  Value exponent = node.input(1);
  DType type = dtypeOf(base);
  if (isFloat(type) || !isFloat(dtypeOf(exponent)))
    return {nn::power(b, base, b.cast(exponent, type))};
  Value isWhole = b.equal(b.op<FloorOp>(exponent), exponent);
  if (splatOf(isWhole) == 1.0)
    return {nn::power(b, base, b.cast(exponent, type))};
  DType real = constantOf(base) && constantOf(exponent) ? DType::Float64 : DType::Float32;
  if (real == DType::Float32 && constantOf(exponent)) {
    if (splatOf(exponent) != 0.5)
      unsupported("float32 would round an integer that is raised to a fraction other than 0.5");
    return {integerRoot(b, b.add(base, b.cast(exponent, type)))};
  }
  Value rounded = b.cast(nn::power(b, b.cast(base, real), b.cast(exponent, real)), type);
  return {b.select(isWhole, nn::power(b, base, b.cast(exponent, type)), rounded)};
}

Values bitShift(const Node &node, Builder &b) {
  require(node.hasAttr("direction"), "attribute 'direction' is missing");
  bool isLeft = node.choiceAttr<bool>("direction", {{"LEFT", true}, {"RIGHT", false}});
  Value x = node.input(0);
  Value count = node.input(1);
  auto shift = isLeft ? nn::shiftLeft : nn::shiftRight;
  // Too large or negative a count shifts every bit out, which takes two steps.
  int width = bitWidth(dtypeOf(x));
  Value steps = toFloat(b, count);
  Value isInRange = b.logicalAnd(b.greaterEqual(steps, 0), b.less(steps, width));
  Value first = shift(b, x, b.select(isInRange, count, width - 1));
  if (splatOf(isInRange) == 1.0)
    return {first};
  return {shift(b, first, b.cast(b.logicalNot(isInRange), dtypeOf(x)))};
}

Values isInfinite(const Node &node, Builder &b) {
  Value x = node.input(0);
  bool positive = node.boolAttr("detect_positive", true);
  bool negative = node.boolAttr("detect_negative", true);
  if (positive != negative)
    return {b.equal(x, positive ? nn::infinity : -nn::infinity)};
  return {positive ? nn::isInf(b, x) : b.less(x, -nn::infinity)};
}

Values clip(const Node &node, Builder &b) {
  Value x = node.input(0);
  auto bound = [&](StringRef name, size_t index) -> Value {
    if (node.opset() >= 11)
      return node.hasInput(index) ? node.scalarInput(index) : Value();
    return node.hasAttr(name) ? b.scalarLike(x, node.floatAttr(name)) : Value();
  };
  Value low = bound("min", 1);
  return {nn::clip(b, x, low, bound("max", 2))};
}

std::optional<bool> provablyEqual(const Dim &x, const Dim &y) {
  auto isSize = [](const Dim &dim) { return !dim.isAnonymous() && dim.factor() >= 0; };
  auto isNegative = [](const Dim &dim) { return dim.isStatic() && dim.size() < 0; };
  if (x == y)
    return true;
  if (differ(x, y) || (isSize(x) && isNegative(y)) || (isNegative(x) && isSize(y)))
    return false;
  return std::nullopt;
}

/// PyTorch writes `expand(n, -1)` as `Where(Equal(sizes, -1), 1, sizes)`. Deciding the comparison
/// here, and the choice in `where`, keeps the sizes known.
Values equal(const Node &node, Builder &b) {
  Value result = b.equal(node.input(0), node.input(1));
  std::optional<Dims> lhs = symbolicInts(node.input(0));
  std::optional<Dims> rhs = symbolicInts(node.input(1));
  if (!lhs || !rhs || lhs->empty() || rhs->empty())
    return {result};
  Ints answers;
  for (size_t i = 0; i < std::max(lhs->size(), rhs->size()); ++i) {
    std::optional<bool> answer = provablyEqual((*lhs)[i % lhs->size()], (*rhs)[i % rhs->size()]);
    if (!answer)
      return {result};
    answers.push_back(*answer ? 1 : 0);
  }
  return {b.constant(Tensor::fromInts(DType::Bool, shapeOf(result).sizes(), answers))};
}

Values where(const Node &node, Builder &b) {
  Value condition = node.input(0);
  Value onTrue = node.input(1);
  Value onFalse = node.input(2);
  Value result = b.select(condition, onTrue, onFalse);
  Shape shape = shapeOf(result);
  bool picksSizes = constantOf(condition) && !constantOf(result) && symbolicInts(result) &&
                    shape.rank() == 1 && shape[0] != 0 && shapeOf(condition) == shape &&
                    shapeOf(onTrue) == shape && shapeOf(onFalse) == shape;
  if (!picksSizes)
    return {result};
  Values picked;
  for (int64_t holds : constantOf(condition)->toInts())
    picked.push_back(elementAt(b, holds != 0 ? onTrue : onFalse, std::ssize(picked)));
  return {b.pack(picked, 0)};
}

Value converted(const Node &node, Builder &b, DType target) {
  // These two concern only 8-bit floats.
  node.ignoreAttrs({"saturate", "round_mode"});
  Value x = node.input(0);
  if (target == DType::String)
    return asStrings(b, x);
  if (dtypeOf(x) == DType::String)
    x = parsedNumbers(b, x, isFloat(target) ? DType::Float32 : DType::Int64);
  if (target == DType::Int4 || target == DType::UInt4)
    unsupported("4-bit integers are supported only as weights");
  if (target == DType::Float64 && !constantOf(x)) {
    warn("the model computes in float64, and the result in float32");
    node.session().computesFloat64 = true;
  }
  if (target == DType::Float64)
    return dtypeOf(x) == target ? x : node.session().float64.cast(b, x);
  return roundedTo(b, x, target);
}

Values castTo(const Node &node, Builder &b) {
  DType target = node.typeAttr("to");
  // PyTorch casts each quantised tensor to the type that it has, and its scale must survive that.
  if (Value stored = node.rawInput(0);
      isTensor(stored) && isQuantized(stored) && dtypeOf(stored) == target) {
    node.ignoreAttrs({"saturate", "round_mode"});
    return {stored};
  }
  return {converted(node, b, target)};
}

Values castLike(const Node &node, Builder &b) {
  Value like = node.rawInput(1);
  return {
      converted(node, b, node.session().float64.exactOf(like) ? DType::Float64 : dtypeOf(like))};
}

Values bitCast(const Node &node, Builder &b) {
  Value x = node.input(0);
  DType target = node.typeAttr("to");
  // A float16 or float64 input is float32 by now, so its width does not match.
  if (computeType(target) != target || bitWidth(target) != bitWidth(dtypeOf(x)))
    unsupported("floats other than float32, and 4-bit integers, cannot be reinterpreted");
  return {array::bitsAs(b, x, target)};
}

constexpr const char *ofStrings =
    "To strings only from bool and 8-bit integers; from strings only if the model lists them.";

const Lowerings elementwiseLowerings = {
    {"Abs", asOp<AbsOp>},
    {"Ceil", asOp<CeilOp>},
    {"Cos", asOp<CosOp>},
    {"Exp", asOp<ExpOp>},
    {"Floor", asOp<FloorOp>},
    {"Log", asOp<LogOp>},
    {"Neg", asOp<NegOp>},
    {"Not", asOp<LogicalNotOp>},
    {"Round", asOp<RoundOp>},
    {"Sign", asOp<SignOp>},
    {"Sin", asOp<SinOp>},
    {"Sqrt", asOp<SqrtOp>},
    {"Reciprocal", reciprocal},
    {"Acos", mapped<nn::acos>},
    {"Acosh", mapped<nn::acosh>},
    {"Asin", mapped<nn::asin>},
    {"Asinh", mapped<nn::asinh>},
    {"Atan", mapped<nn::atan>},
    {"Atanh", mapped<nn::atanh>},
    {"Cosh", mapped<nn::cosh>},
    {"Erf", mapped<nn::erf>},
    {"Expm1", mapped<nn::expm1>},
    {"Log1p", mapped<nn::log1p>},
    {"Sinh", mapped<nn::sinh>},
    {"Tan", mapped<nn::tan>},
    {"IsNaN", mapped<nn::isNan>},
    {"IsInf", isInfinite},
    {"Add", asOp<AddOp>},
    {"Sub", asOp<SubOp>},
    {"Mul", asOp<MulOp>},
    {"Div", divide},
    {"Mod", modulo},
    {"Pow", power, "Of integers, no constant fraction but 0.5."},
    {"Max", chained<MaximumOp>},
    {"Min", chained<MinimumOp>},
    {"Sum", chained<AddOp>},
    {"Mean", mean},
    {"Clip", clip},
    {"And", asOp<LogicalAndOp>},
    {"Or", asOp<LogicalOrOp>},
    {"Xor", asOp<NotEqualOp>},
    {"Equal", equal},
    {"Greater", asOp<GreaterOp>},
    {"GreaterOrEqual", asOp<GreaterEqualOp>},
    {"Less", asOp<LessOp>},
    {"LessOrEqual", asOp<LessEqualOp>},
    {"Where", where},
    {"BitwiseNot", mapped<nn::bitwiseNot>},
    {"BitwiseAnd", paired<nn::bitwiseAnd>},
    {"BitwiseOr", paired<nn::bitwiseOr>},
    {"BitwiseXor", paired<nn::bitwiseXor>},
    {"BitShift", bitShift},
    {"Cast", castTo, ofStrings},
    {"BitCast", bitCast, "Between integers, bool and float32."},
    {"CastLike", castLike, ofStrings},
};

} // namespace
} // namespace graphkiln::onnx
