#include "import/onnx/ml/Common.h"

#include "decompose/nn/Activations.h"

namespace graphkiln::onnx::ml {
namespace {

/// Winitzki's approximation, which both ONNX's reference and ONNX Runtime use.
Value probit(Builder &b, Value chance) {
  constexpr double a = 0.147;
  Value x = b.sub(b.mul(chance, 2), 1);
  Value logarithm = b.op<LogOp>(b.mul(b.sub(1, x), b.add(x, 1)));
  Value v = b.add(b.mul(logarithm, 0.5), 2 / (std::numbers::pi * a));
  Value square = b.sub(b.op<SqrtOp>(b.sub(b.mul(v, v), b.div(logarithm, a))), v);
  Value size = b.op<SqrtOp>(b.mul(b.maximum(square, 0), 2));
  return b.select(b.less(x, 0), b.op<NegOp>(size), size);
}

/// A softmax in which zeros stay zeros.
Value softmaxOfNonZeros(Builder &b, Value x) {
  constexpr double nearlyZero = 1e-7;
  Value powers = b.op<ExpOp>(b.sub(x, b.reduce<ReduceMaxOp>(x, {1}, true)));
  powers = b.select(b.greater(b.op<AbsOp>(x), nearlyZero), powers, 0);
  return b.div(powers, b.reduce<SumOp>(powers, {1}, true));
}

} // namespace

Value featureRows(const Node &node, Builder &b) {
  Value x = node.input(0);
  require(dtypeOf(x) != DType::String, "the features are strings");
  x = toFloat(b, rankOf(x) == 1 ? b.expandDims(x, 0) : x);
  requireRank(x, 2, "the features");
  return x;
}

Tensor floatsShaped(const Node &node, StringRef name, ArrayRef<int64_t> shape) {
  ArrayRef<float> numbers = node.floatsAttr(name);
  require(!numbers.empty() && std::ssize(numbers) == product(shape), "attribute ", quote(name),
          " has ", counted(numbers.size(), "number"), ", which do not fit the shape ", shape);
  return Tensor::from<float>(shape, numbers);
}

Tensor stringsOrInts(const Node &node, StringRef strings, StringRef ints) {
  ArrayRef<StringRef> words = node.stringsAttr(strings);
  Ints numbers = node.hasAttr(ints) ? node.wideIntsAttr(ints) : Ints();
  require(words.empty() != numbers.empty(), "it needs one of ", quote(strings), " and ",
          quote(ints));
  return words.empty() ? Tensor::from<int64_t>(std::ssize(numbers), numbers)
                       : Tensor::fromStrings(std::ssize(words), words);
}

Transform transformOf(const Node &node) {
  using enum Transform;
  return node.choiceAttr<Transform>("post_transform", {{"NONE", None},
                                                       {"SOFTMAX", Softmax},
                                                       {"LOGISTIC", Logistic},
                                                       {"SOFTMAX_ZERO", SoftmaxZero},
                                                       {"PROBIT", Probit}});
}

Value transformed(Builder &b, Value scores, Transform transform) {
  if (transform == Transform::Probit)
    return probit(b, scores);
  if (transform == Transform::None || shapeOf(scores)[1] == 1)
    return scores;
  if (transform == Transform::Logistic)
    return b.op<LogisticOp>(scores);
  return transform == Transform::Softmax ? nn::softmax(b, scores) : softmaxOfNonZeros(b, scores);
}

Value scoresOfBoth(Builder &b, Value score, Transform transform, bool isChance) {
  if (transform == Transform::Probit)
    unsupported("PROBIT of one score for two classes is not defined");
  bool isLogit = transform == Transform::Logistic;
  Value both = b.concat({isChance && !isLogit ? b.sub(1, score) : b.op<NegOp>(score), score}, 1);
  return isLogit ? b.op<LogisticOp>(both) : both;
}

Value bestColumn(Builder &b, Value scores) { return b.op<ArgMaxOp>({scores, b.intScalar(1)}); }

Value exceeds(Builder &b, Value score, double bound) {
  return toInt32(b, b.greater(b.squeeze(score, {1}), bound));
}

Values classified(const Node &node, Builder &b, const Tensor &classes, Value positions,
                  Value scores) {
  node.session().classes[scores] = classes;
  if (classes.dtype() == DType::String)
    return {b.gather(b.constant(classes), positions), scores};
  Ints numbers = classes.toInts();
  if (numbers == sequence(0, classes.size()))
    return {toInt64(b, positions), scores};
  // A label that was int32 can be given as such where there is no int64.
  bool fits = llvm::all_of(numbers, [](int64_t n) { return std::in_range<int32_t>(n); });
  return {toInt64(b, b.gather(fits ? b.ints(numbers) : b.constant(classes), positions)), scores};
}

} // namespace graphkiln::onnx::ml
