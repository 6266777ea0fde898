#include "builder/nn/Activations.h"
#include "builder/nn/Elementary.h"
#include "builder/nn/Products.h"
#include "onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

using namespace lite;

/// [batch, length, heads * size]  ->  [batch, length, heads, size]
Value splitHeads(Builder &b, Value x, int64_t heads) {
  require(heads > 0, "the number of heads must be positive");
  Value count = b.intScalar(heads);
  return b.reshapeTo(x,
                     b.vector({array::sizesOf(b, x, 0, 2), count, b.floorDiv(b.dim(x, 2), count)}));
}

/// As [batch, heads, length, size].
Value headsFirst(const Node &node, Builder &b, size_t index, StringRef headsAttr) {
  Value x = node.input(index);
  if (rankOf(x) == 3)
    return b.moveAxis(splitHeads(b, x, node.intAttr(headsAttr)), 2, 1);
  requireRank(x, 4, "the query, key and value");
  node.ignoreAttrs({headsAttr});
  return x;
}

Value withPast(const Node &node, Builder &b, size_t pastIndex, Value current) {
  return node.hasInput(pastIndex) ? b.concat({node.input(pastIndex), current}, 2) : current;
}

/// Repeats each head for the group of query heads that shares it.
Value forEachQueryHead(Builder &b, Value x, Value query) {
  Dim own = shapeOf(x)[1];
  if (own == 1 || own == shapeOf(query)[1])
    return x;
  Value group = b.floorDiv(b.dim(query, 1), b.dim(x, 1));
  return b.gather(x, b.floorDiv(b.range(b.dim(query, 1)), group), 1);
}

Value withMasks(const Node &node, Builder &b, Value scores) {
  auto keepWhere = [&](Value allowed) {
    scores = b.add(scores, b.select(allowed, 0, -nn::infinity));
  };
  Value keys = b.range(b.dim(scores, 3));
  if (Value mask = node.optionalInput(3)) {
    if (dtypeOf(mask) == DType::Bool)
      mask = b.select(mask, 0, -nn::infinity);
    // From opset 24 a short mask hides the keys that it does not reach.
    if (node.opset() >= 24 && shapeOf(mask)[-1] != shapeOf(scores)[3]) {
      SmallVector<Operand> amounts(2 * rankOf(mask), 0);
      amounts.back() = b.sub(b.dim(scores, 3), b.dim(mask, -1));
      mask = b.pad(mask, amounts, -nn::infinity);
    }
    scores = b.add(scores, mask);
  }
  if (node.boolAttr("is_causal")) {
    if (node.hasInput(6))
      unsupported("is_causal with nonpad_kv_seqlen is not supported");
    Value queries = b.expandDims(b.range(b.dim(scores, 2)), 1);
    keepWhere(
        b.lessEqual(keys, node.hasInput(4) ? b.add(queries, b.dim(node.input(4), 2)) : queries));
  }
  if (node.hasInput(6))
    keepWhere(b.less(keys, array::withUnitAxes(b, node.sizesInput(6), 0, 3)));
  return scores;
}

/// Releases of ONNX differ on whether the soft cap or the masks come first, and so on what the
/// stages between them hold.
Value requestedStage(const Node &node, Value product, Value masked, Value weights) {
  int64_t stage = node.intAttr("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode ", stage, " is out of range");
  if (node.needsOutput(3) && (stage == 1 || stage == 2) && masked != product &&
      (stage == 1 || node.floatAttr("softcap", 0) > 0))
    unsupported("releases of ONNX disagree on qk_matmul_output_mode ", stage);
  return std::array{product, masked, masked, weights}[stage];
}

Values attention(const Node &node, Builder &b) {
  node.ignoreAttrs({"softmax_precision"});
  Value query = headsFirst(node, b, 0, "q_num_heads");
  Value keys = withPast(node, b, 4, headsFirst(node, b, 1, "kv_num_heads"));
  Value values = withPast(node, b, 5, headsFirst(node, b, 2, "kv_num_heads"));
  Value scale = node.hasAttr("scale") ? b.scalarLike(query, node.floatAttr("scale"))
                                      : b.op<RsqrtOp>(toFloat(b, b.dim(query, 3)));
  Value product = nn::matMul(b, b.mul(query, scale), forEachQueryHead(b, keys, query), false, true);

  Value scores = product;
  if (float cap = node.floatAttr("softcap", 0); cap > 0) {
    if (node.hasInput(3) && isFloat(dtypeOf(node.input(3))))
      unsupported("releases of ONNX disagree on softcap with a float mask");
    scores = b.mul(b.op<TanhOp>(b.div(scores, cap)), cap);
  }
  scores = withMasks(node, b, scores);
  Value weights = nn::softmax(b, scores);
  Value result = nn::matMul(b, weights, forEachQueryHead(b, values, query));
  if (rankOf(node.input(0)) == 3)
    result = array::mergeAxes(b, b.moveAxis(result, 1, 2), {1, 1, 2});
  return {result, keys, values, requestedStage(node, product, scores, weights)};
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
    {"Attention", attention,
     "Not where releases of ONNX disagree: `softcap` with a float mask, the scores between the "
     "two, or `is_causal` with `nonpad_kv_seqlen`."},
    {"RotaryEmbedding", rotaryEmbedding},
};

} // namespace
} // namespace graphkiln::onnx
