#include "decompose/nn/Activations.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Normalization.h"
#include "decompose/nn/Pooling.h"
#include "import/tf/lowerings/nn/Layout.h"

namespace graphkiln::tf {
namespace {

/// The running mean and unbiased variance after a training step.
Values updatedStatistics(const Node &node, Builder &b, Value mean, Value variance) {
  Value samples = b.floorDiv(array::countOf(b, node.input(0)), array::countOf(b, mean));
  Value count = b.cast(samples, DType::Float32);
  Values statistics{array::flatten(b, mean), b.mul(array::flatten(b, variance),
                                                   b.div(count, b.maximum(b.sub(count, 1), 1)))};
  float weight = node.floatAttr("exponential_avg_factor", 1.0F);
  if (weight != 1)
    for (auto [i, statistic] : llvm::enumerate(statistics))
      statistic = b.add(b.mul(node.input(3 + i), 1 - weight), b.mul(statistic, weight));
  return statistics;
}

Values fusedBatchNorm(const Node &node, Builder &b) {
  Value x = node.input(0);
  auto perChannel = [&](size_t index) { return alongChannels(node, b, node.input(index), x); };
  Value scale = perChannel(1);
  Value offset = perChannel(2);
  float epsilon = node.floatAttr("epsilon", 1e-4F);
  if (!node.boolAttr("is_training", true)) {
    node.ignoreAttrs({"exponential_avg_factor"});
    Value mean = perChannel(3);
    return {nn::normalize(b, x, mean, perChannel(4), epsilon, scale, offset),
            node.input(3),
            node.input(4),
            node.input(3),
            node.input(4),
            b.scalarLike(x, 0)};
  }
  auto [mean, variance] = nn::moments(b, x, axesBesideChannels(node, x));
  Values results{nn::normalize(b, x, mean, variance, epsilon, scale, offset)};
  results.append(updatedStatistics(node, b, mean, variance));
  // These three are for the gradient.
  results.append({array::flatten(b, mean), array::flatten(b, variance), b.scalarLike(x, 0)});
  return results;
}

Values globalBatchNorm(const Node &node, Builder &b) {
  Value scale = node.boolAttr("scale_after_normalization") ? node.input(4) : Value();
  return {nn::normalize(b, node.input(0), node.input(1), node.input(2),
                        node.floatAttr("variance_epsilon"), scale, node.input(3))};
}

Values localResponse(const Node &node, Builder &b) {
  int64_t radius = node.intAttr("depth_radius", 5);
  return {
      nn::localResponseNormalization(b, node.input(0), radius, radius, node.floatAttr("bias", 1.0F),
                                     node.floatAttr("alpha", 1.0F), node.floatAttr("beta", 0.5F))};
}

Values softmax(const Node &node, Builder &b) { return {nn::softmax(b, node.input(0))}; }
Values logSoftmax(const Node &node, Builder &b) { return {nn::logSoftmax(b, node.input(0))}; }

/// The loss, and its gradient with respect to the logits.
Values crossEntropy(const Node &node, Builder &b) {
  Value logits = node.input(0);
  Value terms = b.mul(node.input(1), nn::logSoftmax(b, logits));
  return {nn::negate(b, b.reduce<lite::SumOp>(terms, {-1})),
          b.sub(nn::softmax(b, logits), node.input(1))};
}

Values sparseCrossEntropy(const Node &node, Builder &b) {
  Value logits = node.input(0);
  Value labels = b.expandDims(b.cast(node.input(1), DType::Int32), 1);
  Value chosen = b.equal(labels, b.range(b.dim(logits, 1)));
  Value terms = b.select(chosen, nn::logSoftmax(b, logits), 0);
  return {nn::negate(b, b.reduce<lite::SumOp>(terms, {1})),
          b.sub(nn::softmax(b, logits), b.cast(chosen, DType::Float32))};
}

const Lowerings normalizationsLowerings{
    {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", fusedBatchNorm},
    {"BatchNormWithGlobalNormalization", globalBatchNorm},
    {"LRN", localResponse},
    {"Softmax", softmax},
    {"LogSoftmax", logSoftmax},
    {"SoftmaxCrossEntropyWithLogits", crossEntropy},
    {"SparseSoftmaxCrossEntropyWithLogits", sparseCrossEntropy},
};

} // namespace
} // namespace graphkiln::tf
