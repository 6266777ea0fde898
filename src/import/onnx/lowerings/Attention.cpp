#include "decompose/array/Matrix.h"
#include "decompose/nn/Activations.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Products.h"
#include "import/onnx/lowerings/Common.h"
#include "import/onnx/lowerings/Heads.h"

namespace graphkiln::onnx {
namespace {

enum AttentionInput : uint8_t { Query, Keys, KeyValues, Mask, PastKeys, PastValues, KeyCounts };

Value headsFirst(const Node &node, Builder &b, size_t index, StringRef headsAttr) {
  Value x = node.input(index);
  if (rankOf(x) == 3)
    return toHeadsFirst(b, x, node.intAttr(headsAttr));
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
  Value product =
      nn::matMul(b, scaledQuery(b, query, scale), repeatHeads(b, keys, query, 1), false, true);

  float cap = node.floatAttr("softcap", 0);
  Value capped = cap > 0 ? b.mul(b.op<lite::TanhOp>(b.div(product, cap)), cap) : product;
  Value bias = scoreBias(node, b, capped);
  Value scores = plusOptional(b, capped, bias);
  // A query that may see no key gives zeros.
  Value seesAny =
      bias ? b.reduce<lite::ReduceAnyOp>(b.greater(bias, -nn::infinity), {rankOf(bias) - 1}, true)
           : Value();
  bool allSee = !bias || lite::splatOf(seesAny) == 1.0;
  Value weights = nn::softmax(b, allSee ? scores : b.add(capped, b.select(seesAny, bias, 0)));
  Value result = nn::matMul(b, weights, repeatHeads(b, values, query, 1));
  if (!allSee) {
    weights = b.mul(weights, toFloat(b, seesAny));
    result = b.mul(result, toFloat(b, seesAny));
  }

  int64_t stage = node.intAttr("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode ", stage, " is out of range");
  // Stage 1 comes after the mask in some releases, and after the soft cap in others.
  if (node.needsOutput(3) && ((stage == 1 && scores != product) || (stage == 2 && bias && cap > 0)))
    unsupported("releases of ONNX disagree on qk_matmul_output_mode ", stage);
  return {rankOf(node.input(Query)) == 3 ? fromHeadsFirst(b, result) : result, keys, values,
          std::array{product, scores, scores, weights}[stage]};
}

/// Rotates pairs of the last axis, which are neighbours or lie half of it apart.
Value rotatePairs(Builder &b, Value x, Value cosine, Value sine, bool interleaved) {
  Value leading = array::sizesOf(b, x, 0, 3);
  Value pairs =
      interleaved ? b.reshapeTo(x, b.vector({leading, b.floorDiv(b.dim(x, 3), 2), 2})) : x;
  Values parts = interleaved ? b.unpack(pairs, -1) : b.split(pairs, -1, 2);
  auto times = [&](size_t part, Value factor) { return b.mul(parts[part], factor); };
  Values products{times(0, cosine), times(1, sine), times(0, sine), times(1, cosine)};
  Values rotated{b.sub(products[0], products[1]), b.add(products[2], products[3])};
  return interleaved ? b.reshapeTo(b.pack(rotated, -1), b.shape(x)) : b.concat(rotated, -1);
}

Values rotaryEmbedding(const Node &node, Builder &b) {
  Value input = node.input(0);
  int64_t heads = node.intAttr("num_heads", 0);
  bool hasHeadsFirst = rankOf(input) == 4;
  Value x = hasHeadsFirst ? input : splitHeads(b, input, heads);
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
  Value result =
      rotatePairs(b, b.slice(x, 3, 0, rotated), cosine, sine, node.boolAttr("interleaved"));
  if (rotated < width)
    result = b.concat({result, b.slice(x, 3, rotated, -1)}, 3);
  return {b.reshapeTo(result, b.shape(input))};
}

const Lowerings attentionLowerings = {
    {"Attention", attention, "Not with a `qk_matmul_output` on which releases of ONNX disagree."},
    {"RotaryEmbedding", rotaryEmbedding},
};

} // namespace
} // namespace graphkiln::onnx
