// Layers that ONNX Runtime's optimiser fuses, and that models saved by it hold.

#include "decompose/array/Matrix.h"
#include "decompose/nn/Activations.h"
#include "decompose/nn/Attention.h"
#include "decompose/nn/Products.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Values fusedConv(const Node &node, Builder &b) {
  Value x = convolve(node, b, node.input(0), node.input(1), node.optionalInput(2));
  x = plusOptional(b, x, node.optionalInput(3));
  StringRef name = node.stringAttr("activation", "");
  ArrayRef<float> given = node.floatsAttr("activation_params");
  if (name.empty())
    return {x};
  if (name == "Clip") {
    require(given.size() == 2, "Clip needs two activation_params");
    return {nn::clip(b, x, b.scalarLike(x, given[0]), b.scalarLike(x, given[1]))};
  }
  const ActivationKind &kind = activationNamed(name);
  return {kind.apply(b, x, given.empty() ? kind.alpha.value_or(0) : given[0],
                     given.size() < 2 ? kind.beta.value_or(0) : given[1])};
}

Values fusedGemm(const Node &node, Builder &b) {
  Value x = gemm(node, b, node.input(0), node.input(1), node.optionalInput(2));
  const ActivationKind &kind = activationNamed(node.stringAttr("activation"));
  return {kind.apply(b, x, node.floatAttr("activation_alpha", kind.alpha.value_or(0)),
                     node.floatAttr("activation_beta", kind.beta.value_or(0)))};
}

/// Which keys a mask keeps. It holds their number for each sample, or a flag for each key.
Value keptKeys(Builder &b, Value mask, Value scores) {
  if (rankOf(mask) == 2 || rankOf(mask) == 3)
    return array::mergeAxes(b, b.greater(mask, 0), {1, 0, rankOf(mask) - 2, 1});
  if (rankOf(mask) != 1 || differ(shapeOf(mask)[0], shapeOf(scores)[0]))
    unsupported("a mask of shape ", shapeOf(mask), " is not supported");
  // With a dynamic batch, the reshape stops a mask that also holds starts.
  return b.less(b.range(b.dim(scores, 3)),
                b.reshapeTo(mask, b.vector({b.dim(scores, 0), 1, 1, 1})));
}

/// The query, keys and values have their heads first. `mask` and `bias` may be null.
Value attend(const Node &node, Builder &b, ArrayRef<Value> qkv, Value mask, Value bias) {
  float scale = node.floatAttr("scale", 0);
  Value scores =
      nn::attentionScores(b, qkv[0], qkv[1], scale == 0 ? std::nullopt : std::optional(scale));
  float hidden = node.floatAttr("mask_filter_value", -10000);
  if (mask)
    bias = plusOptional(b, b.select(keptKeys(b, mask, scores), 0, hidden), bias);
  if (node.boolAttr("unidirectional")) {
    Value past = b.sub(b.dim(scores, 3), b.dim(scores, 2));
    bias = b.select(b.lessEqual(array::diagonalOffsets(b, scores), past), bias ? Operand(bias) : 0,
                    std::numeric_limits<float>::lowest());
  }
  return nn::fromHeadsFirst(b, nn::attend(b, plusOptional(b, scores, bias), {}, qkv[2]).second);
}

Values projectedAttention(const Node &node, Builder &b) {
  enum : uint8_t { Tokens, Projection, ProjectionBias, Kept, Past, ScoreBias };
  if (node.boolAttr("do_rotary") || node.boolAttr("past_present_share_buffer"))
    unsupported("do_rotary and past_present_share_buffer are not supported");
  Value packed = nn::matMul(b, node.input(Tokens), node.input(Projection));
  packed = plusOptional(b, packed, node.optionalInput(ProjectionBias));
  Ints sizes = node.intsAttr("qkv_hidden_sizes", Ints());
  Values qkv = sizes.empty() ? b.split(packed, -1, 3)
                             : b.ops<lite::SplitVOp>({packed, b.ints(sizes), b.intScalar(2)},
                                                     {{"num_splits", 3}}, 3);
  for (auto [index, part] : llvm::enumerate(qkv)) {
    part = nn::toHeadsFirst(b, part, node.intAttr("num_heads"));
    if (index > 0 && node.hasInput(Past))
      part = b.concat(
          {b.gather(node.input(Past), b.intScalar(static_cast<int64_t>(index) - 1)), part}, 2);
  }
  return {attend(node, b, qkv, node.optionalInput(Kept), node.optionalInput(ScoreBias)),
          node.needsOutput(1) ? b.pack({qkv[1], qkv[2]}, 0) : Value()};
}

Values multiHeadAttention(const Node &node, Builder &b) {
  enum : uint8_t { InputBias = 3, Kept, ScoreBias, PastOfKeys };
  if (!node.hasInput(2))
    unsupported("packed queries, keys and values are not supported");
  Values qkv;
  int64_t biasStart = 0;
  for (size_t index = 0; index < 3; ++index) {
    Value part = node.input(index);
    if (rankOf(part) == 3 && node.hasInput(InputBias)) {
      int64_t width = shapeOf(part)[2].size();
      part = b.add(part, b.slice(node.input(InputBias), 0, biasStart, width));
      biasStart += width;
    }
    if (rankOf(part) == 3)
      part = nn::toHeadsFirst(b, part, node.intAttr("num_heads"));
    requireRank(part, 4, "the query, key and value");
    if (index > 0 && node.hasInput(PastOfKeys + index - 1))
      part = b.concat({node.input(PastOfKeys + index - 1), part}, 2);
    qkv.push_back(part);
  }
  return {attend(node, b, qkv, node.optionalInput(Kept), node.optionalInput(ScoreBias)), qkv[1],
          qkv[2]};
}

const Lowerings fusedLayerLowerings = {
    {"com.microsoft.FusedConv", fusedConv},
    {"com.microsoft.FusedGemm", fusedGemm},
    {"com.microsoft.Attention", projectedAttention, "Not with `do_rotary` or a shared buffer."},
    {"com.microsoft.MultiHeadAttention", multiHeadAttention,
     "Not with packed inputs or a shared buffer."},
};

} // namespace
} // namespace graphkiln::onnx
