#include "decompose/nn/Attention.h"
#include "decompose/array/Matrix.h"
#include "decompose/nn/Elementary.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

enum AttentionInput : uint8_t { Query, Keys, KeyValues, Mask, PastKeys, PastValues, KeyCounts };

Value headsFirst(const Node &node, Builder &b, size_t index, StringRef headsAttr) {
  Value x = node.input(index);
  if (rankOf(x) == 3)
    return nn::toHeadsFirst(b, x, node.intAttr(headsAttr));
  requireRank(x, 4, "the query, key and value");
  node.ignoreAttrs({headsAttr});
  return x;
}

Value withPast(const Node &node, Builder &b, size_t pastIndex, Value current) {
  return node.hasInput(pastIndex) ? b.concat({node.input(pastIndex), current}, 2) : current;
}

/// Where a query may see a key, going by their positions. Null if everywhere.
Value allowedPositions(const Node &node, Builder &b, Value scores) {
  Value allowed;
  auto demand = [&](Value holds) { allowed = allowed ? b.logicalAnd(allowed, holds) : holds; };
  Value distances = array::diagonalOffsets(b, scores);
  if (node.hasInput(KeyCounts)) {
    Value counts = array::withUnitAxes(b, node.sizesInput(KeyCounts), 0, 3);
    demand(b.less(b.range(b.dim(scores, 3)), counts));
    distances = b.sub(distances, b.sub(counts, b.dim(scores, 2)));
  } else if (node.hasInput(PastKeys)) {
    distances = b.sub(distances, b.dim(node.input(PastKeys), 2));
  }
  if (node.boolAttr("is_causal"))
    demand(b.lessEqual(distances, 0));
  if (int64_t left = node.intAttr("left_window_size", -1); left >= 0)
    demand(b.greaterEqual(distances, b.intScalar(-left)));
  if (int64_t right = node.intAttr("right_window_size", -1); right >= 0)
    demand(b.lessEqual(distances, b.intScalar(right)));
  return allowed;
}

/// What is added to the scores, or null. It is made by selection, as the runtime's sums turn an
/// infinity into the largest float.
Value scoreBias(const Node &node, Builder &b, Value scores) {
  Value bias = node.optionalInput(Mask);
  if (bias && dtypeOf(bias) == DType::Bool)
    bias = b.select(bias, 0, -nn::infinity);
  // From opset 24 a short mask hides the keys that it does not reach.
  if (bias && node.opset() >= 24 && shapeOf(bias)[-1] != shapeOf(scores)[3]) {
    SmallVector<Operand> amounts(2 * rankOf(bias), 0);
    amounts.back() = b.sub(b.dim(scores, 3), b.dim(bias, -1));
    bias = b.pad(bias, amounts, -nn::infinity);
  }
  Value allowed = allowedPositions(node, b, scores);
  return allowed ? b.select(allowed, bias ? Operand(bias) : 0, -nn::infinity) : bias;
}

Values attention(const Node &node, Builder &b) {
  node.ignoreAttrs({"softmax_precision"});
  Value query = headsFirst(node, b, Query, "q_num_heads");
  Value keys = withPast(node, b, PastKeys, headsFirst(node, b, Keys, "kv_num_heads"));
  Value values = withPast(node, b, PastValues, headsFirst(node, b, KeyValues, "kv_num_heads"));
  std::optional<float> scale;
  if (node.hasAttr("scale"))
    scale = node.floatAttr("scale");
  Value product = nn::attentionScores(b, query, keys, scale);

  float cap = node.floatAttr("softcap", 0);
  Value capped = cap > 0 ? b.mul(b.op<lite::TanhOp>(b.div(product, cap)), cap) : product;
  Value bias = scoreBias(node, b, capped);
  Value scores = plusOptional(b, capped, bias);
  auto [weights, result] = nn::attend(b, capped, bias, values);

  int64_t stage = node.intAttr("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode ", stage, " is out of range");
  // Stage 1 comes after the soft cap. Older releases put it after the mask, which a model without a
  // cap must mean, and they capped the numbers of a mask too.
  bool addsNumbers = node.hasInput(Mask) && isFloat(dtypeOf(node.input(Mask)));
  if (node.needsOutput(3) && (cap > 0 ? stage == 2 && addsNumbers : stage == 1 && bias))
    unsupported("releases of ONNX disagree on qk_matmul_output_mode ", stage);
  // As in ONNX Runtime, a hidden key has a finite score.
  if (bias && !addsNumbers)
    scores = b.maximum(scores, std::numeric_limits<float>::lowest());
  return {rankOf(node.input(Query)) == 3 ? nn::fromHeadsFirst(b, result) : result, keys, values,
          std::array{product, capped, scores, weights}[stage]};
}

Values rotaryEmbedding(const Node &node, Builder &b) {
  Value input = node.input(0);
  int64_t heads = node.intAttr("num_heads", 0);
  bool hasHeadsFirst = rankOf(input) == 4;
  Value x = hasHeadsFirst ? input : nn::splitHeads(b, input, heads);
  int64_t width = shapeOf(x)[3].size();
  int64_t rotated = node.intAttr("rotary_embedding_dim", 0);
  rotated = rotated == 0 ? width : rotated;
  require(rotated > 0 && rotated <= width && rotated % 2 == 0, "rotary_embedding_dim ", rotated,
          " does not fit heads of size ", width);
  auto table = [&](size_t index) {
    Value rows =
        node.hasInput(3) ? b.gather(node.input(index), node.sizesInput(3)) : node.input(index);
    return b.expandDims(b.slice(rows, -1, 0, rotated / 2), hasHeadsFirst ? 1 : 2);
  };
  Value cosine = table(1);
  Value sine = table(2);
  Value result = nn::rotatePairs(b, x, rotated, cosine, sine, node.boolAttr("interleaved"));
  return {b.reshapeTo(result, b.shape(input))};
}

const Lowerings attentionLowerings = {
    {"Attention", attention, "Not with a `qk_matmul_output` on which releases of ONNX disagree."},
    {"RotaryEmbedding", rotaryEmbedding},
};

} // namespace
} // namespace graphkiln::onnx
