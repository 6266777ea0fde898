#include "decompose/array/Sorting.h"
#include "decompose/nn/Elementary.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

SmallVector<Option, 2> seedsOf(const Node &node) {
  return {{"seed", node.wideIntAttr("seed", 0)}, {"seed2", node.wideIntAttr("seed2", 0)}};
}

Value uniformOfShape(const Node &node, Builder &b, Value shape) {
  return b.op<lite::RandomUniformOp>(b.cast(shape, DType::Int32), seedsOf(node));
}

Values uniform(const Node &node, Builder &b) { return {uniformOfShape(node, b, node.input(0))}; }

Values normal(const Node &node, Builder &b) {
  return {b.op<lite::RandomStandardNormalOp>(b.cast(node.input(0), DType::Int32), seedsOf(node))};
}

/// Within two deviations, by inverting the distribution function.
Values truncatedNormal(const Node &node, Builder &b) {
  double mass = std::erf(std::numbers::sqrt2);
  Value centred = b.sub(b.mul(uniformOfShape(node, b, node.input(0)), 2 * mass), mass);
  return {b.mul(nn::erfinv(b, centred), std::numbers::sqrt2)};
}

/// A uniform float has 23 random bits, so two make a number far larger than any usual range.
Values uniformInt(const Node &node, Builder &b) {
  constexpr int64_t floatSteps = 1 << 23;
  Value draws = uniformOfShape(node, b, b.vector({2, b.cast(node.input(0), DType::Int32)}));
  Values parts = b.unpack(b.cast(b.mul(draws, floatSteps), DType::Int64), 0);
  Value low = b.cast(node.input(1), DType::Int64);
  Value span = b.sub(b.cast(node.input(2), DType::Int64), low);
  Value offset = b.floorMod(b.add(b.mul(parts[0], floatSteps), parts[1]), span);
  return {b.cast(b.add(offset, low), lite::dtypeOf(node.input(1)))};
}

Values multinomial(const Node &node, Builder &b) {
  return {b.typedOp<lite::MultinomialOp>(b.type(node.typeAttr("output_dtype", DType::Int64)),
                                         {node.input(0), node.input(1)}, seedsOf(node))};
}

Values shuffle(const Node &node, Builder &b) {
  Value keys = uniformOfShape(node, b, b.vector({b.dim(node.input(0), 0)}));
  return {b.gather(node.input(0), array::sort(b, keys, 0, array::Order::Descending).indices)};
}

constexpr const char *streamNote = "the distribution is TensorFlow's, but not the numbers drawn";

const Lowerings randomLowerings{
    {"RandomUniform", uniform, streamNote},
    {"RandomStandardNormal", normal, streamNote},
    {"TruncatedNormal", truncatedNormal, streamNote},
    {"RandomUniformInt", uniformInt, "as RandomUniform, with 46 random bits"},
    {"Multinomial", multinomial, streamNote},
    {"RandomShuffle", shuffle, streamNote},
};

} // namespace
} // namespace graphkiln::tf
