// The attention of ONNX Runtime's language models, and their rotary embedding.

#include "decompose/nn/Attention.h"
#include "import/onnx/contrib/Attention.h"

namespace graphkiln::onnx {
namespace {

/// Rotates [batch, heads, length, size] by the rows of two tables at `positions` [batch, length].
Value rotatedAt(Builder &b, Value x, Value positions, Value cosines, Value sines, int64_t width,
                bool interleaved) {
  require(width > 0 && width % 2 == 0 && width <= shapeOf(x)[3].size(), "a rotation of ", width,
          " does not fit heads of shape ", shapeOf(x));
  auto rows = [&](Value table) {
    return b.expandDims(b.slice(b.gather(table, positions), -1, 0, width / 2), 1);
  };
  Value cosine = rows(cosines);
  return nn::rotatePairs(b, x, width, cosine, rows(sines), interleaved);
}

Values rotaryAtPositions(const Node &node, Builder &b) {
  enum : uint8_t { Input, Positions, Cosines, Sines };
  if (node.floatAttr("scale", 1) != 1 || node.boolAttr("is_packed_batching"))
    unsupported("scale and is_packed_batching are not supported");
  Value input = node.input(Input);
  int64_t width = node.intAttr("rotary_embedding_dim", 0), heads = node.intAttr("num_heads", 0);
  Value x = input;
  if (rankOf(input) == 3) {
    int64_t size = std::max<int64_t>(2 * shapeOf(node.input(Cosines))[-1].size(), 1);
    x = nn::toHeadsFirst(b, x, width == 0 ? shapeOf(x)[2].size() / size : heads);
  }
  requireRank(x, 4, "the input");
  Value positions = node.sizesInput(Positions);
  // One number is the position of the first token.
  if (rankOf(positions) < 2)
    positions = b.add(b.reshape(positions, {1, 1}), b.range(b.dim(x, 2)));
  x = rotatedAt(b, x, positions, node.input(Cosines), node.input(Sines),
                width == 0 ? shapeOf(x)[3].size() : width, node.boolAttr("interleaved"));
  return {rankOf(input) == 3 ? nn::fromHeadsFirst(b, x) : x};
}

class GroupQueryAttention {
  enum : uint8_t {
    Query,
    Keys,
    KeyValues,
    PastKeys,
    PastValues,
    LastPositions,
    TotalLength,
    Cosines,
    Sines,
    Positions,
    Bias,
    Sinks
  };

public:
  GroupQueryAttention(const Node &node, Builder &b)
      : node(node), b(b), length(b.dim(node.input(Query), 1)),
        total(b.reshape(node.sizesInput(TotalLength), {})) {
    // A prompt starts at 0, however much of it is padding.
    Value ends = b.add(b.reshape(node.sizesInput(LastPositions), {-1, 1}), 1);
    starts = b.maximum(b.sub(ends, length), 0);
    positions = b.add(starts, b.range(length));
  }

  Values lower() const {
    if (node.stringAttr("k_quant_type", "NONE") != "NONE" ||
        node.stringAttr("v_quant_type", "NONE") != "NONE" || node.intAttr("qk_output", 0) != 0)
      unsupported("a quantised cache and qk_output are not supported");
    node.ignoreAttrs({"kv_cache_bit_width"});
    Values qkv = heads();
    rotate(MutableArrayRef(qkv).take_front(2));
    Value keys = cached(PastKeys, qkv[1]), values = cached(PastValues, qkv[2]);
    Value scores = scaledScores(node, b, qkv[0], keys);
    if (float cap = node.floatAttr("softcap", 0); cap > 0)
      scores = b.mul(b.op<TanhOp>(b.div(scores, cap)), cap);
    if (node.hasInput(Bias))
      scores = b.add(scores, overAllKeys(b, node.input(Bias), scores));
    return {nn::fromHeadsFirst(b, weighted(b.add(scores, maskFor(scores)), values)), keys, values};
  }

private:
  Values heads() const {
    int64_t count = node.intAttr("num_heads"), shared = node.intAttr("kv_num_heads");
    require(shared > 0 && count % shared == 0, "num_heads is no multiple of kv_num_heads");
    if (node.hasInput(Keys))
      return {nn::toHeadsFirst(b, node.input(Query), count),
              nn::toHeadsFirst(b, node.input(Keys), shared),
              nn::toHeadsFirst(b, node.input(KeyValues), shared)};
    Value all = nn::toHeadsFirst(b, node.input(Query), count + 2 * shared);
    return {b.slice(all, 1, 0, count), b.slice(all, 1, count, shared),
            b.slice(all, 1, count + shared, shared)};
  }

  void rotate(MutableArrayRef<Value> parts) const {
    bool interleaved = node.boolAttr("rotary_interleaved");
    for (size_t index : {Cosines, Sines, Positions})
      node.ignoreInput(index);
    if (!node.boolAttr("do_rotary"))
      return;
    Value at = positions;
    if (node.hasInput(Positions)) {
      // A prompt goes on from the first of them.
      Value given = b.slice(node.sizesInput(Positions), 1, 0, length);
      Value first = elementAt(b, array::flatten(b, given), 0);
      at = b.select(b.equal(total, length), b.add(positions, first), given);
    }
    for (Value &part : parts)
      part = rotatedAt(b, part, at, node.input(Cosines), node.input(Sines),
                       2 * shapeOf(node.input(Cosines))[-1].size(), interleaved);
  }

  /// Each sample's past, then what is new, then zeros. A past that has room keeps its size.
  Value cached(size_t pastIndex, Value current) const {
    Value past = node.optionalInput(pastIndex);
    Value room = past ? b.dim(past, 2) : b.intScalar(0);
    Value places = b.range(b.maximum(room, total));
    Value fromCurrent = b.add(room, b.minimum(b.sub(places, starts), length));
    Value sources = b.select(b.less(places, starts), places, fromCurrent);
    current = b.pad(current, {0, 0, 0, 0, 0, 1, 0, 0});
    return b.gather(past ? b.concat({past, current}, 2) : current, sources, 2, 1);
  }

  Value maskFor(Value scores) const {
    Value ages = b.sub(array::mergeAxes(b, positions, {1, 0, 1, 0}), b.range(b.dim(scores, 3)));
    Value isSeen = b.greaterEqual(ages, 0);
    if (int64_t window = node.intAttr("local_window_size", -1); window >= 0)
      isSeen = b.logicalAnd(isSeen, b.less(ages, window));
    return b.select(isSeen, 0, hiddenScore);
  }

  /// A sink is one more key, whose value is 0.
  Value weighted(Value scores, Value values) const {
    if (node.intAttr("smooth_softmax", -1) == 1 || node.hasInput(Sinks)) {
      Value sinks =
          node.hasInput(Sinks) ? b.reshape(node.input(Sinks), {-1, 1, 1}) : b.scalarLike(scores, 0);
      sinks = b.broadcastTo(sinks, b.vector({array::sizesOf(b, scores, 0, 3), 1}));
      scores = b.concat({scores, sinks}, 3);
      values = b.pad(values, {0, 0, 0, 0, 0, 1, 0, 0});
    }
    return nn::attend(b, scores, {}, values).second;
  }

  const Node &node;
  Builder &b;
  /// Scalars: the new tokens, and all tokens of the longest sample.
  Value length, total;
  /// Where the new tokens lie: the first as [batch, 1], and all as [batch, length].
  Value starts, positions;
};

Values groupQueryAttention(const Node &node, Builder &b) {
  return GroupQueryAttention(node, b).lower();
}

const Lowerings groupQueryLowerings = {
    {"com.microsoft.GroupQueryAttention", groupQueryAttention,
     "Not with a quantised cache or `qk_output`."},
    {"com.microsoft.RotaryEmbedding", rotaryAtPositions, "Not with packed batches."},
};

} // namespace
} // namespace graphkiln::onnx
