// The numeric preprocessing ops of the `ai.onnx.ml` domain.

#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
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
  if (rankOf(x) > 2)
    unsupported("more than two axes are not supported");
  Value centred = b.sub(x, perFeature("offset"));
  return {b.mul(centred, perFeature("scale"))};
}

Values arrayFeatureExtractor(const Node &node, Builder &b) {
  Value x = rankOf(node.input(0)) == 1 ? b.expandDims(node.input(0), 0) : node.input(0);
  return {b.gather(x, array::flatten(b, node.sizesInput(1)), -1)};
}

const Lowerings featureLowerings = {
    {"ai.onnx.ml.Binarizer", binarizer},
    {"ai.onnx.ml.Scaler", scaler, "One or two axes."},
    {"ai.onnx.ml.ArrayFeatureExtractor", arrayFeatureExtractor},
};

} // namespace
} // namespace graphkiln::onnx
