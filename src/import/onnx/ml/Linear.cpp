// Linear models, support vector machines, and the distances that other kernel methods use.

#include "decompose/classical/SupportVectors.h"
#include "decompose/nn/Products.h"
#include "import/onnx/ml/Common.h"

namespace graphkiln::onnx::ml {
namespace {

using classical::SvmKernel;

/// A list of floats as a matrix of so many rows.
Tensor matrixAttr(const Node &node, StringRef name, int64_t rows) {
  require(rows > 0, "attribute ", quote(name), " cannot have ", rows, " rows");
  return floatsShaped(node, name, {rows, std::ssize(node.floatsAttr(name)) / rows});
}

Value linearScores(const Node &node, Builder &b, int64_t targets) {
  Value weights = b.constant(matrixAttr(node, "coefficients", targets));
  return nn::matMul(b, featureRows(node, b), weights, false, true);
}

Value plusIntercepts(const Node &node, Builder &b, Value scores) {
  if (node.floatsAttr("intercepts").empty())
    return scores;
  return b.add(scores, b.constant(floatsShaped(node, "intercepts", shapeOf(scores)[1].size())));
}

Values linearRegressor(const Node &node, Builder &b) {
  Value scores = plusIntercepts(node, b, linearScores(node, b, node.intAttr("targets", 1)));
  return {transformed(b, scores, transformOf(node))};
}

Values linearClassifier(const Node &node, Builder &b) {
  // It tells how the model was trained, and `post_transform` what follows from that.
  node.ignoreAttrs({"multi_class"});
  Tensor classes = stringsOrInts(node, "classlabels_strings", "classlabels_ints");
  bool sharesScore = classes.size() == 2 && node.floatsAttr("intercepts").size() == 1;
  Value scores = plusIntercepts(node, b, linearScores(node, b, sharesScore ? 1 : classes.size()));
  Transform transform = transformOf(node);
  if (sharesScore)
    return classified(node, b, classes, exceeds(b, scores, 0),
                      scoresOfBoth(b, scores, transform, true));
  return classified(node, b, classes, bestColumn(b, scores), transformed(b, scores, transform));
}

SvmKernel svmKernelOf(const Node &node) {
  using enum SvmKernel::Kind;
  auto kind = node.choiceAttr<SvmKernel::Kind>(
      "kernel_type",
      {{"LINEAR", Linear}, {"POLY", Polynomial}, {"RBF", Radial}, {"SIGMOID", Sigmoid}});
  ArrayRef<float> parameters = node.floatsAttr("kernel_params");
  require(parameters.empty() || parameters.size() == 3, "kernel_params must be three numbers");
  return parameters.empty() ? SvmKernel{kind}
                            : SvmKernel{kind, parameters[0], parameters[1], parameters[2]};
}

Value plusFirstRho(const Node &node, Builder &b, Value scores) {
  require(!node.floatsAttr("rho").empty(), "attribute 'rho' is missing");
  return b.add(scores, node.floatsAttr("rho").front());
}

Values svmRegressor(const Node &node, Builder &b) {
  // ONNX Runtime ignores it, and the text does not.
  if (transformOf(node) != Transform::None)
    unsupported("a post_transform is not supported");
  SvmKernel kernel = svmKernelOf(node);
  Value sums;
  if (int64_t count = node.intAttr("n_supports", 0); count == 0) {
    node.ignoreAttrs({"support_vectors"});
    sums = linearScores(node, b, 1);
  } else {
    Tensor vectors = matrixAttr(node, "support_vectors", count);
    Value weights = b.constant(floatsShaped(node, "coefficients", {count, 1}));
    sums = classical::mapKernelValues(b, featureRows(node, b), vectors, kernel,
                                      [&](Value values) { return nn::matMul(b, values, weights); });
  }
  Value score = plusFirstRho(node, b, sums);
  return {node.boolAttr("one_class") ? b.select(b.greater(score, 0), 1, -1) : score};
}

Values svmClassifier(const Node &node, Builder &b) {
  Tensor classes = stringsOrInts(node, "classlabels_strings", "classlabels_ints");
  int64_t count = classes.size();
  Transform transform = transformOf(node);
  SvmKernel kernel = svmKernelOf(node);
  Ints perClass = node.intsAttr("vectors_per_class", Ints());
  int64_t total = llvm::sum_of(perClass);
  if (total == 0) {
    node.ignoreAttrs({"support_vectors", "prob_a", "prob_b"});
    Value scores = plusFirstRho(node, b, linearScores(node, b, count));
    return classified(node, b, classes, bestColumn(b, scores), transformed(b, scores, transform));
  }

  require(count > 1 && std::ssize(perClass) == count && *llvm::min_element(perClass) >= 0,
          "vectors_per_class does not fit ", counted(count, "label"));
  int64_t pairs = count * (count - 1) / 2;
  auto perPair = [&](StringRef name) { return b.constant(floatsShaped(node, name, pairs)); };
  Value offsets = perPair("rho");
  Tensor coefficients = floatsShaped(node, "coefficients", {count - 1, total});
  Value scores = classical::mapKernelValues(
      b, featureRows(node, b), matrixAttr(node, "support_vectors", total), kernel,
      [&](Value values) { return classical::pairwiseSums(b, values, coefficients, perClass); });
  scores = b.add(scores, offsets);
  Value winner = count == 2 ? b.sub(1, exceeds(b, scores, 0))
                            : bestColumn(b, classical::pairwiseVotes(b, scores, count));
  if (!node.floatsAttr("prob_a").empty() || !node.floatsAttr("prob_b").empty()) {
    Value slopes = b.op<NegOp>(perPair("prob_a"));
    Value chances = b.op<LogisticOp>(b.sub(b.mul(scores, slopes), perPair("prob_b")));
    Value coupled = classical::coupleProbabilities(b, chances, count);
    return classified(node, b, classes, winner, transformed(b, coupled, transform));
  }
  scores = count == 2 ? scoresOfBoth(b, scores, transform, transform != Transform::None)
                      : transformed(b, scores, transform);
  Values results = classified(node, b, classes, winner, scores);
  // The columns are pairs of classes, of which three classes have as many.
  if (count > 2)
    node.session().classes.erase(scores);
  return results;
}

Values pairwiseDistances(const Node &node, Builder &b) {
  bool takesRoot = node.choiceAttr<bool>("metric", {{"sqeuclidean", false}, {"euclidean", true}});
  requireRank(node.input(0), 2, "both inputs");
  requireRank(node.input(1), 2, "both inputs");
  Value squares = b.binary<SquaredDifferenceOp>(b.expandDims(node.input(0), 1), node.input(1));
  Value sums = b.reduce<SumOp>(squares, {2});
  return {takesRoot ? b.op<SqrtOp>(sums) : sums};
}

const Lowerings linearLowerings = {
    {"ai.onnx.ml.LinearClassifier", linearClassifier},
    {"ai.onnx.ml.LinearRegressor", linearRegressor},
    {"ai.onnx.ml.SVMClassifier", svmClassifier},
    {"ai.onnx.ml.SVMRegressor", svmRegressor, "Not with a `post_transform`."},
    {"com.microsoft.CDist", pairwiseDistances},
};

} // namespace
} // namespace graphkiln::onnx::ml
