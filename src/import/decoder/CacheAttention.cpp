// XNNPACK repacks all of a cache for each product with it, which costs a third of a token's time
// however little of the cache is filled. Sizes that are known only at run time would make the
// runtime plan every op again. So attention is a row of branches, each for a part of the cache of
// fixed size, of which one is taken. A tree would be slower: each call prepares all that is below
// it.

#include "import/decoder/CacheAttention.h"

#include "lite/Functions.h"

namespace graphkiln::decoder {
namespace {

constexpr int64_t keyAxis = 2, valueAxis = 3;

/// Each is longer than the last by a step, or by up to a quarter.
Ints branchLengths(const Architecture &model, const GraphOptions &options, int64_t tokens) {
  constexpr int64_t step = 128;
  // For one token, copying out most of a cache costs more than it saves.
  bool hasWindows = llvm::any_of(model.layers, [&](LayerKind kind) {
    return kind.window != 0 && kind.window < options.context;
  });
  int64_t end = tokens == 1 && !hasWindows ? options.context * 3 / 4 : options.context;
  Ints lengths;
  for (int64_t length = step; options.branches && length < end;
       length += std::max<int64_t>(length / 4 / step, 1) * step)
    if (length >= tokens)
      lengths.push_back(length);
  lengths.push_back(options.context);
  return lengths;
}

} // namespace

CacheAttention::CacheAttention(Builder &b, const Architecture &model, const GraphOptions &options,
                               Value positions)
    : b(b), model(model), options(options), tokens(lite::shapeOf(positions).sizes().front()),
      lengths(branchLengths(model, options, tokens)) {
  Value start = b.slice(positions, 0, 0, 1);
  Value end = b.add(start, tokens), isBeyond;
  for (int64_t length : ArrayRef(lengths).drop_back()) {
    Value fits = b.lessEqual(end, length);
    conditions.push_back(isBeyond ? b.logicalAnd(isBeyond, fits) : fits);
    isBeyond = b.logicalNot(fits);
  }
  conditions.push_back(isBeyond);
  Value overhang = b.maximum(b.sub(start, options.context - tokens), 0);
  for (int64_t axis : {keyAxis, valueAxis}) {
    auto along = [&](Value place) {
      Values parts(4, b.ints({0}));
      parts[axis] = place;
      return b.concat(parts, 0);
    };
    starts[axis] = along(start);
    overhangs[axis] = along(overhang);
  }
}

Value CacheAttention::headsOf(Value x) {
  if (tokens == 1)
    return b.reshape(x, {1, model.keyHeads, -1, model.headSize});
  return b.transpose(b.reshape(x, {1, tokens, -1, model.headSize}), {0, 2, 1, 3});
}

/// The runtime pads the last tokens of a prompt to the length of a signature. Near the end of the
/// cache the update then sticks out, and the kernel moves it back, over earlier tokens. So it is
/// first shifted by as much, behind a copy of those tokens.
Value CacheAttention::written(Value cache, Value update, int64_t axis) {
  if (tokens > 1) {
    Value tail = b.slice(cache, axis, options.context - tokens, tokens);
    Value both =
        b.op<lite::DynamicUpdateSliceOp>({b.concat({tail, update}, axis), update, overhangs[axis]});
    update = b.slice(both, axis, 0, tokens);
  }
  return b.op<lite::DynamicUpdateSliceOp>({cache, update, starts[axis]});
}

Value CacheAttention::withKeys(Value cache, Value keys) { return written(cache, keys, keyAxis); }

Value CacheAttention::withValues(Value cache, Value values) {
  if (tokens > 1)
    values = b.transpose(values, {0, 2, 1});
  return written(cache, b.reshape(values, {1, model.keyHeads, model.headSize, tokens}), valueAxis);
}

Value CacheAttention::attend(Value queries, Value keys, Value values, Value mask, int64_t window) {
  // The heads that share keys become rows of one product.
  queries = b.reshape(queries, {1, model.keyHeads, -1, model.headSize});
  Values operands{queries, keys, values, mask};
  Value &result = operands.front();
  for (int64_t shorter = 0; auto [length, condition] : llvm::zip(lengths, conditions)) {
    // The first token lies beyond `shorter - tokens`, and sees no further back than its window.
    constexpr int64_t vector = 16;
    int64_t first = window == 0 ? 0 : std::max<int64_t>(shorter - tokens - window + 2, 0);
    Span span{first / vector * vector, shorter = length};
    result = !condition ? attendTo(b, operands, span)
                        : b.create(lite::IfOp::info(), {condition, result, keys, values, mask},
                                   {{"then_branch", branchFor(operands, span)},
                                    {"else_branch", branchFor(operands, {})}},
                                   result.getType())
                              .front();
  }
  if (tokens > 1)
    result = b.transpose(b.reshape(result, {1, model.heads, tokens, model.headSize}), {0, 2, 1, 3});
  return b.reshape(result, {1, tokens, -1});
}

mlir::Attribute CacheAttention::branchFor(ArrayRef<Value> operands, Span span) {
  FuncOp &function = branches[span];
  if (!function) {
    function = lite::addFunction(b.module(), text("attend_to_", span.second));
    Values arguments;
    for (Value operand : operands)
      arguments.push_back(function.front().addArgument(operand.getType(), b.currentLocation()));
    auto inserter = mlir::OpBuilder::atBlockEnd(&function.front());
    Builder inner(inserter, b.currentLocation());
    lite::setOutputs(function,
                     span == Span() ? arguments.front() : attendTo(inner, arguments, span));
  }
  return mlir::FlatSymbolRefAttr::get(function);
}

Value CacheAttention::attendTo(Builder &inner, ArrayRef<Value> operands, Span span) const {
  int64_t first = span.first, length = span.second - first;
  Value keys = inner.slice(operands[1], keyAxis, first, length);
  Value values = inner.slice(operands[2], valueAxis, first, length);
  Value mask = inner.slice(operands[3], 3, first, length);
  Value scores = inner.op<lite::BatchMatMulOp>({operands[0], keys}, {{"adj_y", true}});
  Ints grouped = lite::shapeOf(scores).sizes();
  if (tokens > 1)
    scores = inner.reshape(scores, {1, model.heads, tokens, length});
  Value weights = inner.reshape(inner.op<lite::SoftmaxOp>(inner.add(scores, mask)), grouped);
  return inner.op<lite::BatchMatMulOp>({weights, values}, {{"adj_y", true}});
}

} // namespace graphkiln::decoder
