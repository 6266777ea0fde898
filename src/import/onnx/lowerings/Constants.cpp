// Ops that make a tensor from attributes or from a shape.

#include "decompose/array/Matrix.h"
#include "decompose/array/Ranges.h"
#include "import/onnx/format/ElementTypes.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Tensor constantValue(const Node &node) {
  for (StringRef name : {"value", "sparse_value"})
    if (node.hasAttr(name))
      return node.tensorAttr(name);
  if (node.hasAttr("value_float"))
    return Tensor::from<float>({}, node.floatAttr("value_float"));
  if (node.hasAttr("value_int"))
    return Tensor::from<int64_t>({}, node.wideIntAttr("value_int"));
  if (node.hasAttr("value_string"))
    return Tensor::fromStrings({}, node.stringAttr("value_string"));
  if (ArrayRef<float> floats = node.floatsAttr("value_floats"); node.hasAttr("value_floats"))
    return Tensor::from<float>(std::ssize(floats), floats);
  if (ArrayRef<StringRef> strings = node.stringsAttr("value_strings");
      node.hasAttr("value_strings"))
    return Tensor::fromStrings(std::ssize(strings), strings);
  require(node.hasAttr("value_ints"), "it has no value");
  Ints ints = node.wideIntsAttr("value_ints");
  return Tensor::from<int64_t>(std::ssize(ints), ints);
}

Values constant(const Node &node, Builder &b) { return {b.constant(constantValue(node))}; }

Values constantOfShape(const Node &node, Builder &b) {
  Value filler = node.hasAttr("value") ? b.constant(node.tensorAttr("value").reshaped({}))
                                       : b.scalar(0, DType::Float32);
  if (shapeOf(node.input(0)).elementCount() == 0)
    return {filler};
  return node.session().float64.lower(
      b, {node.sizesInput(0), filler},
      [](Builder &at, ArrayRef<Value> inputs) { return Values{at.fill(inputs[0], inputs[1])}; });
}

Values eyeLike(const Node &node, Builder &b) {
  Value like = node.input(0);
  requireRank(like, 2, "the input");
  Value diagonal = b.equal(array::diagonalOffsets(b, like), b.intScalar(node.intAttr("k", 0)));
  return {b.cast(diagonal, computeType(node.typeAttr("dtype", dtypeOf(like))))};
}

/// ONNX Runtime divides the span by the step in float64, where a quotient of two float32 numbers is
/// whole only if it truly is.
Value floatRangeLength(Builder &b, Value start, Value limit, Value delta) {
  Value span = b.mul(b.sub(limit, start), b.op<SignOp>(delta));
  Value step = b.op<AbsOp>(delta);
  Value rest = b.floorMod(span, step);
  Value wholeSteps = toInt32(b, b.op<RoundOp>(b.div(b.sub(span, rest), step)));
  return b.maximum(b.add(wholeSteps, toInt32(b, b.greater(rest, 0))), 0);
}

Value floatRange(const Node &node, Builder &b, Value start, Value limit, Value delta) {
  Float64Values &float64 = node.session().float64;
  Values bounds{start, limit, delta};
  bool isFloat64 = dtypeOf(start) == DType::Float64 ||
                   llvm::any_of(bounds, [&](Value v) { return bool(float64.exactOf(v)); }) ||
                   (node.session().computesFloat64 && llvm::none_of(bounds, constantOf));
  if (isFloat64)
    return array::steps(b, start, delta,
                        array::float64RangeLength(b, float64, start, limit, delta));
  // The kernel adds the steps up as ONNX Runtime does, but may count one less.
  Value length = floatRangeLength(b, start, limit, delta);
  Value beyond = b.add(start, b.mul(b.add(b.mul(toFloat(b, length), 1.001), 2), delta));
  return b.slice(b.op<RangeOp>({start, beyond, delta}), 0, 0, length);
}

Values range(const Node &node, Builder &b) {
  Value start = node.scalarInput(0);
  Value limit = node.scalarInput(1);
  Value delta = node.scalarInput(2);
  DType type = dtypeOf(start);
  require(splatOf(delta) != 0, "the step of a range cannot be 0");
  if (isFloat(type) && !array::dividesExactly(delta))
    return {floatRange(node, b, start, limit, delta)};
  if (holdsSizes(start) && holdsSizes(limit) && holdsSizes(delta)) {
    start = toInt32(b, start);
    limit = toInt32(b, limit);
    delta = toInt32(b, delta);
  }
  // The runtime refuses a limit that lies behind the start, where ONNX gives nothing.
  bool isOrdered = splatOf(start) == 0.0 && splatOf(delta) > 0.0 && holdsSizes(limit) &&
                   knownSize(limit).factor() >= 0;
  if (!isOrdered)
    limit = b.select(b.greater(delta, 0), b.maximum(limit, start), b.minimum(limit, start));
  return {b.cast(b.op<RangeOp>({start, limit, delta}), type)};
}

/// The runtime takes 0 and 0 to mean a seed of its own.
SmallVector<Option, 2> seedOptions(const Node &node) {
  if (!node.hasAttr("seed"))
    return {};
  return {{"seed", std::bit_cast<int32_t>(node.floatAttr("seed"))}, {"seed2", 1}};
}

Value randomShape(const Node &node, Builder &b) {
  require(isFloat(node.typeAttr("dtype", DType::Float32)), "random numbers must be floats");
  return node.op().ends_with("Like") ? b.shape(node.input(0)) : b.ints(node.intsAttr("shape"));
}

Values randomNormal(const Node &node, Builder &b) {
  Value noise = b.op<RandomStandardNormalOp>(randomShape(node, b), seedOptions(node));
  return {b.add(scaled(b, noise, node.floatAttr("scale", 1)), node.floatAttr("mean", 0))};
}

Values randomUniform(const Node &node, Builder &b) {
  Value noise = b.op<RandomUniformOp>(randomShape(node, b), seedOptions(node));
  float low = node.floatAttr("low", 0);
  return {b.add(scaled(b, noise, node.floatAttr("high", 1) - low), low)};
}

Values bernoulli(const Node &node, Builder &b) {
  Value chance = node.input(0);
  Value noise = b.op<RandomUniformOp>(b.shape(chance), seedOptions(node));
  return {b.cast(b.less(noise, chance), computeType(node.typeAttr("dtype", DType::Float32)))};
}

Values multinomial(const Node &node, Builder &b) {
  Value count = b.intScalar(node.intAttr("sample_size", 1));
  return {b.typedOp<MultinomialOp>(b.type(node.typeAttr("dtype", DType::Int32)),
                                   {node.input(0), count}, seedOptions(node))};
}

constexpr const char *ownGenerator = "The numbers come from the runtime's generator.";

const Lowerings constantLowerings = {
    {"Constant", constant},
    {"ConstantOfShape", constantOfShape},
    {"EyeLike", eyeLike},
    {"Range", range, "In float64, the bounds must be constant or the step a power of two."},
    {"RandomNormal RandomNormalLike", randomNormal, ownGenerator},
    {"RandomUniform RandomUniformLike", randomUniform, ownGenerator},
    {"Bernoulli", bernoulli, ownGenerator},
    {"Multinomial", multinomial, ownGenerator},
};

} // namespace
} // namespace graphkiln::onnx
