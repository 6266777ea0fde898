#include "decompose/nn/Attention.h"

#include "decompose/array/Axes.h"
#include "decompose/nn/Activations.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Products.h"

namespace graphkiln::nn {

using namespace lite;

Value splitHeads(Builder &b, Value x, int64_t heads) {
  require(heads > 0, "the number of heads must be positive");
  require(rankOf(x) == 3, "a tensor of packed heads must have rank 3, not shape ", shapeOf(x));
  Value count = b.intScalar(heads);
  return b.reshapeTo(x,
                     b.vector({array::sizesOf(b, x, 0, 2), count, b.floorDiv(b.dim(x, 2), count)}));
}

Value toHeadsFirst(Builder &b, Value x, int64_t heads) {
  return b.moveAxis(splitHeads(b, x, heads), 2, 1);
}

Value fromHeadsFirst(Builder &b, Value x) {
  return array::mergeAxes(b, b.moveAxis(x, 1, 2), {1, 1, 2});
}

Value repeatHeads(Builder &b, Value x, Value like, int64_t axis) {
  Dim own = shapeOf(x)[axis];
  if (own == 1 || own == shapeOf(like)[axis])
    return x;
  Value group = b.floorDiv(b.dim(like, axis), b.dim(x, axis));
  return b.gather(x, b.floorDiv(b.range(b.dim(like, axis)), group), axis);
}

Value scaledQuery(Builder &b, Value query, std::optional<float> scale) {
  if (scale)
    return *scale == 1 ? query : b.mul(query, *scale);
  return b.mul(query, b.op<lite::RsqrtOp>(b.cast(b.dim(query, -1), DType::Float32)));
}

Value attentionScores(Builder &b, Value query, Value keys, std::optional<float> scale) {
  query = scaledQuery(b, query, scale);
  return matMul(b, query, repeatHeads(b, keys, query, 1), false, true);
}

std::pair<Value, Value> attend(Builder &b, Value scores, Value bias, Value values) {
  Value seesAny =
      bias ? b.reduce<ReduceAnyOp>(b.greater(bias, -infinity), {rankOf(bias) - 1}, true) : Value();
  bool allSee = !bias || splatOf(seesAny) == 1.0;
  Value weights =
      softmax(b, !bias ? scores : b.add(scores, allSee ? bias : b.select(seesAny, bias, 0)));
  Value result = matMul(b, weights, repeatHeads(b, values, scores, 1));
  if (allSee)
    return {weights, result};
  Value counts = b.cast(seesAny, DType::Float32);
  return {b.mul(weights, counts), b.mul(result, counts)};
}

Value rotatePairs(Builder &b, Value x, int64_t width, Value cosine, Value sine, bool interleaved) {
  Value front = b.slice(x, 3, 0, width);
  Values parts =
      interleaved
          ? b.unpack(b.reshapeTo(front, b.vector({array::sizesOf(b, x, 0, 3), width / 2, 2})), -1)
          : b.split(front, -1, 2);
  auto times = [&](size_t part, Value factor) { return b.mul(parts[part], factor); };
  Values products{times(0, cosine), times(1, sine), times(0, sine), times(1, cosine)};
  Values rotated{b.sub(products[0], products[1]), b.add(products[2], products[3])};
  front = interleaved ? b.reshapeTo(b.pack(rotated, -1), b.shape(front)) : b.concat(rotated, -1);
  return shapeOf(x)[3] == width ? front : b.concat({front, b.slice(x, 3, width, -1)}, 3);
}

} // namespace graphkiln::nn
