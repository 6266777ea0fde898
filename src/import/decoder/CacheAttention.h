#pragma once

#include "builder/Builder.h"
#include "import/decoder/Decoder.h"

namespace graphkiln::decoder {

/// Writes and reads the caches of one signature, whose tokens follow `positions[0]`.
class CacheAttention {
public:
  CacheAttention(Builder &b, const Architecture &model, const GraphOptions &options,
                 Value positions);

  Ints keyShape() const { return {1, model.keyHeads, options.context, model.headSize}; }
  Ints valueShape() const { return {1, model.keyHeads, model.headSize, options.context}; }

  /// `[1, tokens, heads * size]`  ->  `[1, heads, tokens, size]`. The heads of a single token are
  /// grouped already, on the middle axes.
  Value headsOf(Value x);
  /// These give the whole cache. Keys come as `headsOf` gives them, and values as it takes them.
  Value withKeys(Value cache, Value keys);
  Value withValues(Value cache, Value values);
  /// Takes heads of queries that are scaled already, and gives `[1, tokens, heads * size]`.
  Value attend(Value queries, Value keys, Value values, Value mask, int64_t window);

private:
  /// Of a cache: its first position, and the end.
  using Span = std::pair<int64_t, int64_t>;

  Value written(Value cache, Value update, int64_t axis);
  Value attendTo(Builder &inner, ArrayRef<Value> operands, Span span) const;
  /// For an empty span it passes its first operand on.
  mlir::Attribute branchFor(ArrayRef<Value> operands, Span span);

  Builder &b;
  const Architecture &model;
  const GraphOptions &options;
  int64_t tokens;
  /// The lengths of cache that attention has a branch for, rising to the context.
  Ints lengths;
  /// For each, whether it is the shortest that the tokens end within.
  Values conditions;
  /// By axis: where the update goes, and how far it would stick out of the cache.
  std::array<Value, 4> starts, overhangs;
  /// All layers call the same ones.
  std::map<Span, FuncOp> branches;
};

} // namespace graphkiln::decoder
