// XNNPACK repacks all of a cache for each product with it, which costs a third of a token's time
// however little of the cache is filled. Sizes that are known only at run time would make the
// runtime plan every op again. So attention is a tree of branches, each for a part of the cache of
// fixed size.

#include "import/decoder/CacheAttention.h"

#include "lite/Functions.h"

namespace graphkiln::decoder {
namespace {

constexpr int64_t keyAxis = 2, valueAxis = 3;
/// Queries, keys, values and mask. The conditions follow.
constexpr size_t attentionOperands = 4;

/// Each is longer than the last by a step, or by up to a quarter.
Ints branchLengths(const GraphOptions &options, int64_t tokens) {
  constexpr int64_t step = 128;
  Ints lengths;
  for (int64_t length = step; options.branches && length < options.context;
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
      lengths(branchLengths(options, tokens)) {
  Value start = b.slice(positions, 0, 0, 1);
  for (int64_t length : ArrayRef(lengths).drop_back())
    fits.push_back(b.reshape(b.lessEqual(start, length - tokens), {}));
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

Value CacheAttention::attend(Value queries, Value keys, Value values, Value mask) {
  // The heads that share keys become rows of one product.
  queries = b.reshape(queries, {1, model.keyHeads, -1, model.headSize});
  Values operands{queries, keys, values, mask};
  operands.append(fits);
  Value result = attendWithin(b, operands, 0, std::ssize(fits));
  if (tokens > 1)
    result = b.transpose(b.reshape(result, {1, model.heads, tokens, model.headSize}), {0, 2, 1, 3});
  return b.reshape(result, {1, tokens, -1});
}

Value CacheAttention::attendWithin(Builder &inner, ArrayRef<Value> operands, int64_t first,
                                   int64_t last) {
  if (first == last)
    return attendTo(inner, operands, lengths[first]);
  int64_t middle = (first + last) / 2;
  Values all{operands[attentionOperands + middle]};
  llvm::append_range(all, operands);
  auto symbol = [&](int64_t from, int64_t to) {
    return mlir::FlatSymbolRefAttr::get(branchFor(operands, from, to));
  };
  return inner
      .create(lite::IfOp::info(), all,
              {{"then_branch", symbol(first, middle)}, {"else_branch", symbol(middle + 1, last)}},
              operands.front().getType())
      .front();
}

FuncOp CacheAttention::branchFor(ArrayRef<Value> operands, int64_t first, int64_t last) {
  FuncOp &function = branches[{first, last}];
  if (function)
    return function;
  function = lite::addFunction(b.module(), text("attend_to_", lengths[last]));
  Values arguments;
  for (Value operand : operands)
    arguments.push_back(function.front().addArgument(operand.getType(), b.currentLocation()));
  auto inserter = mlir::OpBuilder::atBlockEnd(&function.front());
  Builder inner(inserter, b.currentLocation());
  lite::setOutputs(function, attendWithin(inner, arguments, first, last));
  return function;
}

Value CacheAttention::attendTo(Builder &inner, ArrayRef<Value> operands, int64_t length) const {
  Value keys = inner.slice(operands[1], keyAxis, 0, length);
  Value values = inner.slice(operands[2], valueAxis, 0, length);
  Value mask = inner.slice(operands[3], 3, 0, length);
  Value scores = inner.op<lite::BatchMatMulOp>({operands[0], keys}, {{"adj_y", true}});
  Ints grouped = lite::shapeOf(scores).sizes();
  if (tokens > 1)
    scores = inner.reshape(scores, {1, model.heads, tokens, length});
  Value weights = inner.reshape(inner.op<lite::SoftmaxOp>(inner.add(scores, mask)), grouped);
  return inner.op<lite::BatchMatMulOp>({weights, values}, {{"adj_y", true}});
}

} // namespace graphkiln::decoder
