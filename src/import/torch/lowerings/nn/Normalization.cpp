#include "decompose/nn/Normalization.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

/// A vector that broadcasts along the channels of `x`, or null.
Value perChannel(const Node &node, Builder &b, StringRef key, Value x) {
  Value vector = node.optional(key, dtypeOf(x));
  return vector ? array::withUnitAxes(b, vector, 0, rankOf(x) - 2) : vector;
}

Value affine(Builder &b, Value x, Value scale, Value offset) {
  return plusOptional(b, scale ? b.mul(x, scale) : x, offset);
}

float epsilonOf(const Node &node) { return static_cast<float>(node.number("eps", 1e-5)); }

/// `mean` and `variance` have the rank of `x`, and may differ over its batch.
void updateStatistics(const Node &node, Builder &b, Value x, Value mean, Value variance) {
  double momentum = node.number("momentum", 0.1);
  if (!node.has("running_mean"))
    return;
  if (constantOf(node.tensor("running_mean")))
    unsupported("the model is in training mode\ncall its eval() before the export");
  Value count = toFloat(b, b.floorDiv(array::countOf(b, x), array::countOf(b, mean)));
  variance = b.mul(variance, b.div(count, b.sub(count, 1)));
  for (auto [key, current] : {std::pair{"running_mean", mean}, {"running_var", variance}}) {
    Value overBatch = array::flatten(b, b.reduce<MeanOp>(current, 0));
    node.overwrite(key, b.add(b.mul(node.tensor(key), 1 - momentum), b.mul(overBatch, momentum)));
  }
}

Values batchOrInstanceNorm(const Node &node, Builder &b) {
  Value x = node.promoted();
  Value scale = perChannel(node, b, "weight", x);
  Value offset = perChannel(node, b, "bias", x);
  if (!node.boolAttr("training") && !node.boolAttr("use_input_stats") &&
      !node.op().ends_with("with_update")) {
    node.ignoreAttrs({"momentum"});
    require(node.has("running_mean") && node.has("running_var"), "it has no statistics");
    Value mean = perChannel(node, b, "running_mean", x);
    return {nn::normalize(b, x, mean, perChannel(node, b, "running_var", x), epsilonOf(node), scale,
                          offset)};
  }
  Ints axes = sequence(2, rankOf(x));
  if (node.op() != "instance_norm")
    axes.insert(axes.begin(), 0);
  auto [result, mean, inverseDeviation] = nn::standardize(b, x, axes, epsilonOf(node));
  updateStatistics(node, b, x, mean, nn::moments(b, x, axes).second);
  return {affine(b, result, scale, offset), array::flatten(b, mean),
          array::flatten(b, inverseDeviation)};
}

Ints normalizedAxes(const Node &node, Value x) {
  auto count = static_cast<int64_t>(node.argument("normalized_shape").items.size());
  require(count > 0 && count <= rankOf(x), "normalized_shape does not fit shape ", shapeOf(x));
  return sequence(rankOf(x) - count, rankOf(x));
}

Values layerNorm(const Node &node, Builder &b) {
  Value x = node.promoted();
  auto [result, mean, inverseDeviation] =
      nn::standardize(b, x, normalizedAxes(node, x), epsilonOf(node));
  return {affine(b, result, node.optional("weight"), node.optional("bias")), mean,
          inverseDeviation};
}

Values rmsNorm(const Node &node, Builder &b) {
  Value x = node.promoted();
  auto epsilon = static_cast<float>(
      node.number("eps", node.result().type() == DType::Float64 ? 0x1p-52 : 0x1p-23));
  return {affine(b, nn::overRootMeanSquare(b, x, normalizedAxes(node, x), epsilon),
                 node.optional("weight"), {})};
}

Values groupNorm(const Node &node, Builder &b) {
  node.ignoreAttrs({"N", "C", "HxW"});
  Value x = node.promoted();
  Value groups = node.size(node.has("group") ? "group" : "num_groups");
  Value grouped = b.reshapeTo(x, b.vector({b.dim(x, 0), groups, -1}));
  auto [result, mean, inverseDeviation] = nn::standardize(b, grouped, {2}, epsilonOf(node));
  result = b.reshapeTo(result, b.shape(x));
  return {affine(b, result, perChannel(node, b, "weight", x), perChannel(node, b, "bias", x)),
          b.squeeze(mean, {2}), b.squeeze(inverseDeviation, {2})};
}

/// Scales each slice of `v` to the length `g`.
Values weightNorm(const Node &node, Builder &b) {
  Value direction = node.input(0);
  Ints axes = sequence(0, rankOf(direction));
  llvm::erase(axes, node.integer("dim", 0));
  Value lengths = vectorNorm(b, direction, 2, axes, true);
  return {b.mul(direction, b.div(node.input(1), lengths)), lengths};
}

const Lowerings normalizationLowerings = {
    {"batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training "
     "_batch_norm_no_update _batch_norm_with_update instance_norm",
     batchOrInstanceNorm, "A module's own statistics are not updated: call `eval()`."},
    {"layer_norm native_layer_norm", layerNorm},
    {"rms_norm", rmsNorm},
    {"group_norm native_group_norm", groupNorm},
    {"_weight_norm _weight_norm_interface", weightNorm},
};

} // namespace
} // namespace graphkiln::torch
