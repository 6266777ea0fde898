// Ops that prepare numeric features.

#include "decompose/nn/Elementary.h"
#include "import/onnx/ml/Common.h"

namespace graphkiln::onnx::ml {
namespace {

Values binarizer(const Node &node, Builder &b) {
  Value x = node.input(0);
  return {b.cast(b.greater(toFloat(b, x), node.floatAttr("threshold", 0)), dtypeOf(x))};
}

Values scaler(const Node &node, Builder &b) {
  auto perFeature = [&](StringRef name) {
    ArrayRef<float> numbers = node.floatsAttr(name);
    require(!numbers.empty(), "attribute ", quote(name), " is missing");
    return b.constant(Tensor::from<float>(std::ssize(numbers), numbers));
  };
  Value x = toFloat(b, node.input(0));
  if (rankOf(x) > 2 &&
      std::max(node.floatsAttr("offset").size(), node.floatsAttr("scale").size()) > 1)
    unsupported("more than two axes are not supported");
  Value centred = b.sub(x, perFeature("offset"));
  return {b.mul(centred, perFeature("scale"))};
}

Values imputer(const Node &node, Builder &b) {
  Value x = node.input(0);
  Tensor fillers;
  Value isMissing;
  if (isFloat(dtypeOf(x))) {
    node.ignoreAttrs({"imputed_value_int64s", "replaced_value_int64"});
    fillers = floatsShaped(node, "imputed_value_floats",
                           std::ssize(node.floatsAttr("imputed_value_floats")));
    float replaced = node.floatAttr("replaced_value_float", 0);
    isMissing = std::isnan(replaced) ? nn::isNan(b, x) : b.equal(x, replaced);
  } else {
    node.ignoreAttrs({"imputed_value_floats", "replaced_value_float"});
    Ints numbers = node.wideIntsAttr("imputed_value_int64s");
    fillers = Tensor::fromInts(dtypeOf(x), std::ssize(numbers), numbers);
    isMissing = b.equal(x, b.intScalar(node.wideIntAttr("replaced_value_int64", 0), dtypeOf(x)));
  }
  if (rankOf(x) > 2 && fillers.size() != 1)
    unsupported("more than two axes are not supported");
  return {b.select(isMissing, b.constant(fillers), x)};
}

Values normalizer(const Node &node, Builder &b) {
  enum Norm : uint8_t { Largest, Absolute, Euclidean };
  auto norm =
      node.choiceAttr<Norm>("norm", {{"MAX", Largest}, {"L1", Absolute}, {"L2", Euclidean}});
  Value x = featureRows(node, b);
  Value size = norm == Largest    ? b.reduce<ReduceMaxOp>(x, {1}, true)
               : norm == Absolute ? b.reduce<SumOp>(b.op<AbsOp>(x), {1}, true)
                                  : b.op<SqrtOp>(b.reduce<SumOp>(b.mul(x, x), {1}, true));
  // A row of zeros stays one.
  size = norm == Largest ? b.select(b.equal(size, 0), 1, size)
                         : b.maximum(size, std::numeric_limits<float>::min());
  Value result = b.div(x, size);
  if (Tensor classes = node.session().classes.lookup(x))
    node.session().classes[result] = classes;
  return {rankOf(node.input(0)) == 1 ? b.squeeze(result, {0}) : result};
}

Values arrayFeatureExtractor(const Node &node, Builder &b) {
  Value x = node.input(0);
  Value picked = b.gather(x, array::flatten(b, node.sizesInput(1)), -1);
  return {rankOf(x) == 1 ? b.expandDims(picked, 0) : picked};
}

/// Each input is cut or filled up with zeros to its width.
Values featureVectorizer(const Node &node, Builder &b) {
  Ints widths = node.intsAttr("inputdimensions");
  Values parts = node.inputs();
  require(widths.size() == parts.size() && *llvm::min_element(widths) >= 0,
          "inputdimensions does not fit ", counted(parts.size(), "input"));
  for (auto [part, width] : llvm::zip_equal(parts, widths)) {
    int64_t rank = rankOf(part);
    require(rank > 0, "an input is a scalar");
    part = array::mergeAxes(b, toFloat(b, part), {rank > 1, std::max<int64_t>(rank - 1, 1)});
    part = b.pad(part, {0, 0, 0, b.maximum(b.sub(width, b.dim(part, 1)), 0)});
    part = b.slice(part, 1, 0, width);
  }
  return {b.concat(parts, 1)};
}

/// A .tflite file has no maps, so the scores stay a tensor, with a column for each key.
Values zipMap(const Node &node, Builder &b) {
  Value scores = featureRows(node, b);
  node.session().classes[scores] = stringsOrInts(node, "classlabels_strings", "classlabels_int64s");
  return {scores};
}

const Lowerings featureLowerings = {
    {"ai.onnx.ml.Binarizer", binarizer},
    {"ai.onnx.ml.Scaler", scaler, "With a number for each feature, one or two axes."},
    {"ai.onnx.ml.Imputer", imputer, "With a number for each feature, one or two axes."},
    {"ai.onnx.ml.Normalizer", normalizer},
    {"ai.onnx.ml.ArrayFeatureExtractor", arrayFeatureExtractor},
    {"ai.onnx.ml.FeatureVectorizer", featureVectorizer},
    {"ai.onnx.ml.ZipMap", zipMap, "Gives the tensor, with a column for each class."},
};

} // namespace
} // namespace graphkiln::onnx::ml
