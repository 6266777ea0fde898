// The attention that ONNX Runtime's optimiser fuses: with or without its projection, and quantised.

#include "import/onnx/contrib/Attention.h"

#include "decompose/array/Indexing.h"
#include "decompose/array/Matrix.h"
#include "decompose/nn/Attention.h"
#include "decompose/nn/Products.h"

namespace graphkiln::onnx {
namespace {

/// The operands of one attention. All but the first may be null.
struct Heads {
  Values qkv;
  Value mask, bias;
  Values past{};
  /// If given, `past` is a buffer, of which so many positions are filled.
  Value pastLength{};
};

/// Which keys a mask keeps. It holds a flag for each key, or for each sample their end and then
/// perhaps their start.
Value keptKeys(Builder &b, Value mask, Value scores, bool isShort) {
  if (rankOf(mask) == 2 || rankOf(mask) == 3)
    return array::mergeAxes(b, b.greater(isShort ? overAllKeys(b, mask, scores) : mask, 0),
                            {1, 0, rankOf(mask) - 2, 1});
  Dim batch = shapeOf(scores)[0];
  bool hasStarts = rankOf(mask) == 1 && shapeOf(mask)[0] == batch * 2;
  if (rankOf(mask) != 1 || (!hasStarts && differ(shapeOf(mask)[0], batch)))
    unsupported("a mask of shape ", shapeOf(mask), " is not supported");
  // With a dynamic batch, the reshape stops a mask that also holds starts.
  Values bounds =
      b.unpack(b.reshapeTo(mask, b.vector({hasStarts ? 2 : 1, b.dim(scores, 0), 1, 1, 1})), 0);
  Value positions = b.range(b.dim(scores, 3));
  Value kept = b.less(positions, bounds[0]);
  return hasStarts ? b.logicalAnd(kept, b.greaterEqual(positions, bounds[1])) : kept;
}

/// Gives the result, the keys and the values with their past, and the scores.
Values attendHeads(const Node &node, Builder &b, Heads heads) {
  auto &[qkv, mask, bias, past, pastLength] = heads;
  Value newLength = b.dim(qkv[1], 2);
  for (auto [part, before] : llvm::zip(llvm::drop_begin(qkv), past))
    part = pastLength ? b.op<DynamicUpdateSliceOp>({before, part, b.vector({0, 0, pastLength, 0})})
                      : b.concat({before, part}, 2);
  Value scores = scaledScores(node, b, qkv[0], qkv[1]);
  Value length = pastLength ? b.add(pastLength, newLength) : b.dim(scores, 3);
  float filter = node.floatAttr("mask_filter_value", -10000);
  if (bias && pastLength)
    bias = overAllKeys(b, bias, scores);
  if (mask)
    bias = plusOptional(b, b.select(keptKeys(b, mask, scores, bool(pastLength)), 0, filter), bias);
  auto hideUnless = [&](Value isSeen) {
    bias = b.select(isSeen, bias ? Operand(bias) : 0, hiddenScore);
  };
  if (pastLength)
    hideUnless(b.less(b.range(b.dim(scores, 3)), length));
  if (node.boolAttr("unidirectional"))
    hideUnless(b.lessEqual(array::diagonalOffsets(b, scores), b.sub(length, b.dim(scores, 2))));
  scores = plusOptional(b, scores, bias);
  return {nn::fromHeadsFirst(b, nn::attend(b, scores, {}, qkv[2]).second), qkv[1], qkv[2], scores};
}

/// `packed` holds the query, keys and values side by side, and `past` the last two stacked.
Values attendPacked(const Node &node, Builder &b, Value packed, Value past, Heads heads) {
  if (node.boolAttr("do_rotary"))
    unsupported("do_rotary is not supported");
  node.ignoreAttrs({"rotary_embedding_dim"});
  if (node.boolAttr("past_present_share_buffer") != bool(heads.pastLength) && past)
    unsupported("a shared buffer needs past_sequence_length");
  Ints sizes = node.intsAttr("qkv_hidden_sizes", Ints());
  heads.qkv = sizes.empty() ? b.split(packed, -1, 3)
                            : b.ops<SplitVOp>({packed, b.ints(sizes), b.intScalar(2)},
                                              {{"num_splits", 3}}, 3);
  for (Value &part : heads.qkv)
    part = nn::toHeadsFirst(b, part, node.intAttr("num_heads"));
  if (past)
    heads.past = {b.gather(past, b.intScalar(0)), b.gather(past, b.intScalar(1))};
  Values results = attendHeads(node, b, heads);
  return {results[0], node.needsOutput(1) ? b.pack({results[1], results[2]}, 0) : Value()};
}

Values projectedAttention(const Node &node, Builder &b) {
  enum : uint8_t { Tokens, Projection, ProjectionBias, Kept, Past, ScoreBias, PastLength };
  Value packed = nn::matMul(b, node.input(Tokens), node.input(Projection));
  Heads heads{{}, node.optionalInput(Kept), node.optionalInput(ScoreBias)};
  node.ignoreInput(PastLength);
  if (node.boolAttr("past_present_share_buffer") && node.hasInput(Past))
    heads.pastLength = node.scalarInput(PastLength);
  return attendPacked(node, b, plusOptional(b, packed, node.optionalInput(ProjectionBias)),
                      node.optionalInput(Past), heads);
}

Values quantizedAttention(const Node &node, Builder &b) {
  enum : uint8_t {
    Tokens,
    Projection,
    ProjectionBias,
    Scale,
    WeightScale,
    Kept,
    Zero,
    WeightZero,
    Past
  };
  Value x = toFloat(b, node.input(Tokens));
  x = node.hasInput(Zero) ? b.sub(x, toFloat(b, node.scalarInput(Zero))) : x;
  Value weights = dequantizeLinear(b, node.rawInput(Projection),
                                   {node.input(WeightScale), node.optionalInput(WeightZero)});
  Value packed = nn::matMul(b, b.mul(x, node.scalarInput(Scale)), weights);
  return attendPacked(node, b, b.add(packed, node.input(ProjectionBias)), node.optionalInput(Past),
                      {{}, node.optionalInput(Kept), {}});
}

/// Inputs 0 to 2, with their heads first. One of rank 5 holds those that follow it too.
Values separateHeads(const Node &node, Builder &b, Value bias) {
  Values qkv;
  int64_t biasStart = 0;
  while (qkv.size() < 3) {
    Value given = node.input(qkv.size());
    for (Value part : rankOf(given) == 5 ? b.unpack(given, 3) : Values{given}) {
      part = rankOf(given) == 5 ? array::mergeAxes(b, part, {1, 1, 2}) : part;
      if (rankOf(part) == 3 && bias) {
        int64_t width = shapeOf(part)[2].size();
        part = b.add(part, b.slice(bias, 0, biasStart, width));
        biasStart += width;
      }
      qkv.push_back(rankOf(part) == 3 ? nn::toHeadsFirst(b, part, node.intAttr("num_heads"))
                                      : part);
      requireRank(qkv.back(), 4, "the query, key and value");
    }
    require(shapeOf(given).elementCount() != 0 || rankOf(given) != 5, "the packed input is empty");
  }
  require(qkv.size() == 3, "the packed input holds more than a query, keys and values");
  return qkv;
}

/// In a beam search, each position of a sample's past lies in the buffer of one of its beams.
Value pastOfBeams(Builder &b, Value past, Value owners) {
  requireRank(owners, 3, "cache_indirection");
  Value firstBeams = b.mul(array::positionsAlong(b, owners, 0), b.dim(owners, 1));
  Value samples = array::mergeAxes(b, b.add(owners, firstBeams), {2, 0, 1, 0});
  return array::gatherAlongAxis(b, past, b.broadcastTo(samples, b.shape(past)), 0);
}

/// The two ops differ only in where their inputs are.
struct HeadInputs {
  size_t inputBias, kept, scoreBias, pastKeys, pastLength, beams;
};

Values attendSeparate(const Node &node, Builder &b, HeadInputs at) {
  Heads heads{separateHeads(node, b, node.optionalInput(at.inputBias)), node.optionalInput(at.kept),
              node.optionalInput(at.scoreBias)};
  node.ignoreInput(at.pastLength);
  node.ignoreInput(at.beams);
  if (node.hasInput(at.pastKeys))
    heads.past = {node.input(at.pastKeys), node.input(at.pastKeys + 1)};
  if (heads.past.empty() || !node.hasInput(at.pastLength))
    return attendHeads(node, b, heads);
  heads.pastLength = node.scalarInput(at.pastLength);
  // The scores of a buffer have a size of their own, and are left off.
  Values results = attendHeads(node, b, heads);
  if (node.hasInput(at.beams) && shapeOf(node.input(at.beams))[1] != 1) {
    for (Value &past : heads.past)
      past = pastOfBeams(b, past, node.input(at.beams));
    results[0] = attendHeads(node, b, heads)[0];
  }
  return {results[0], results[1], results[2]};
}

Values multiHeadAttention(const Node &node, Builder &b) {
  return attendSeparate(
      node, b,
      {.inputBias = 3, .kept = 4, .scoreBias = 5, .pastKeys = 6, .pastLength = 8, .beams = 9});
}

Values decoderAttention(const Node &node, Builder &b) {
  constexpr size_t beamWidth = 8;
  node.ignoreInput(beamWidth);
  node.ignoreAttrs({"output_qk", "past_present_share_buffer"});
  return attendSeparate(
      node, b,
      {.inputBias = 10, .kept = 3, .scoreBias = 4, .pastKeys = 5, .pastLength = 7, .beams = 9});
}

const Lowerings fusedAttentionLowerings = {
    {"com.microsoft.Attention", projectedAttention, "Not with `do_rotary`."},
    {"com.microsoft.QAttention", quantizedAttention, "Not with `do_rotary` or a shared buffer."},
    {"com.microsoft.MultiHeadAttention", multiHeadAttention},
    {"com.microsoft.DecoderMaskedMultiHeadAttention", decoderAttention},
};

} // namespace

Value scaledScores(const Node &node, Builder &b, Value query, Value keys) {
  float scale = node.floatAttr("scale", 0);
  return nn::attentionScores(b, query, keys, scale == 0 ? std::nullopt : std::optional(scale));
}

Value overAllKeys(Builder &b, Value x, Value scores) {
  SmallVector<Operand> amounts(2 * rankOf(x), 0);
  require(!amounts.empty(), "a mask or bias is a scalar");
  amounts.back() = b.maximum(b.sub(b.dim(scores, 3), b.dim(x, -1)), 0);
  return b.slice(b.pad(x, amounts), -1, 0, b.dim(scores, 3));
}

} // namespace graphkiln::onnx
