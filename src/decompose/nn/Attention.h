#pragma once

// Attention and its parts. Queries, keys and values are [batch, heads, length, size].

#include "builder/Builder.h"

namespace graphkiln::nn {

/// [batch, length, heads * size]  ->  [batch, length, heads, size]
Value splitHeads(Builder &b, Value x, int64_t heads);
/// [batch, length, heads * size]  ->  [batch, heads, length, size], and back.
Value toHeadsFirst(Builder &b, Value x, int64_t heads);
Value fromHeadsFirst(Builder &b, Value x);
/// Repeats each head, which lies along `axis`, for the group of `like`'s heads that shares it.
Value repeatHeads(Builder &b, Value x, Value like, int64_t axis);

/// Divides by the root of the head size, unless `scale` is given.
Value scaledQuery(Builder &b, Value query, std::optional<float> scale);
/// [batch, heads, queries, keys]. Several heads of the query may share one of the keys.
Value attentionScores(Builder &b, Value query, Value keys, std::optional<float> scale);
/// Gives the weights, and the weighted values. `bias` is added to the scores, and may be null. A
/// query from which it hides every key, with -inf, gives zeros.
std::pair<Value, Value> attend(Builder &b, Value scores, Value bias, Value values);

/// The rotary embedding of the first `width` elements of the last of four axes. It rotates pairs,
/// which are neighbours or lie half of `width` apart.
Value rotatePairs(Builder &b, Value x, int64_t width, Value cosine, Value sine, bool interleaved);

} // namespace graphkiln::nn
