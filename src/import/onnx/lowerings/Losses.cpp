#include "decompose/array/Indexing.h"
#include "decompose/nn/Activations.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

/// Input 1 holds the labels, and input 2 may hold a weight for each class.
Value negativeLogLikelihood(const Node &node, Builder &b, Value logProbabilities) {
  enum class Reduction : uint8_t { Mean, Sum, None };
  auto reduction = node.choiceAttr<Reduction>(
      "reduction", {{"mean", Reduction::Mean}, {"sum", Reduction::Sum}, {"none", Reduction::None}});
  Value labels = node.sizesInput(1);
  requireRank(labels, rankOf(logProbabilities) - 1, "the labels");
  // No label is negative, unless it is the ignored one.
  Value counts = b.notEqual(labels, b.intScalar(node.intAttr("ignore_index", -1)));
  labels = b.select(counts, labels, 0);

  Value weights = toFloat(b, counts);
  if (node.hasInput(2))
    weights = b.mul(weights, b.gather(node.input(2), labels));
  Value picked =
      b.squeeze(array::gatherAlongAxis(b, logProbabilities, b.expandDims(labels, 1), 1), {1});
  Value losses = b.select(counts, b.mul(b.op<lite::NegOp>(picked), weights), 0);
  if (reduction == Reduction::None)
    return losses;
  Ints axes = sequence(0, rankOf(losses));
  Value total = b.reduce<lite::SumOp>(losses, axes);
  return reduction == Reduction::Sum ? total : b.div(total, b.reduce<lite::SumOp>(weights, axes));
}

Values likelihoodLoss(const Node &node, Builder &b) {
  return {negativeLogLikelihood(node, b, node.input(0))};
}

Values crossEntropyLoss(const Node &node, Builder &b) {
  Value logProbabilities = nn::logSoftmax(b, node.input(0), 1);
  return {negativeLogLikelihood(node, b, logProbabilities), logProbabilities};
}

const Lowerings lossLowerings = {
    {"NegativeLogLikelihoodLoss", likelihoodLoss},
    {"SoftmaxCrossEntropyLoss", crossEntropyLoss},
};

} // namespace
} // namespace graphkiln::onnx
