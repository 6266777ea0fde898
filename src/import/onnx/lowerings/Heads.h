#pragma once

// What the attention ops share. Queries, keys and values are [batch, heads, length, size].

#include "builder/Builder.h"

namespace graphkiln::onnx {

/// [batch, length, heads * size]  ->  [batch, length, heads, size]
Value splitHeads(Builder &b, Value x, int64_t heads);
/// [batch, length, heads * size]  ->  [batch, heads, length, size], and back.
Value toHeadsFirst(Builder &b, Value x, int64_t heads);
Value fromHeadsFirst(Builder &b, Value x);
/// Repeats each head, which lies along `axis`, for the group of `like`'s heads that shares it.
Value repeatHeads(Builder &b, Value x, Value like, int64_t axis);

/// Divides by the root of the head size, unless `scale` is given.
Value scaledQuery(Builder &b, Value query, std::optional<float> scale);

} // namespace graphkiln::onnx
