#include "decompose/array/Sorting.h"

#include "decompose/array/Axes.h"
#include "decompose/array/Indexing.h"

#include <bit>

namespace graphkiln::array {

using namespace lite;

namespace {

/// Turns the order of values around without overflow. It is its own inverse.
Value flipOrder(Builder &b, Value input) {
  DType dtype = dtypeOf(input);
  if (isFloat(dtype))
    return b.op<NegOp>(input);
  if (dtype == DType::Bool)
    return b.logicalNot(input);
  return b.sub(isUnsigned(dtype) ? highestScalar(b, dtype) : b.intScalar(-1, dtype), input);
}

} // namespace

Sorted topK(Builder &b, Value input, Operand count, int64_t axis, Order order) {
  int64_t last = rankOf(input) - 1;
  axis = normalizeAxis(axis, last + 1);
  auto keyed = [&](Value values) {
    return order == Order::Ascending ? flipOrder(b, values) : values;
  };
  Value k = b.reshape(b.vector({count}), {});
  Values top = b.ops<TopKV2Op>({keyed(b.moveAxis(input, axis, last)), k});
  return {b.moveAxis(keyed(top[0]), last, axis), b.moveAxis(top[1], last, axis)};
}

Sorted sort(Builder &b, Value input, int64_t axis, Order order) {
  return topK(b, input, b.dim(input, axis), axis, order);
}

Distinct distinct(Builder &b, Value input) {
  Values unique = b.ops<UniqueOp>(input);
  Value inverse = unique[1];
  Value count = b.dim(unique[0], 0);
  return {.values = unique[0],
          .firstIndices =
              combineSegments(b, b.range(b.dim(input, 0)), inverse, count, Combiner::Min),
          .inverse = inverse,
          .counts = occurrences(b, inverse, count)};
}

// A binary search that settles one bit of each count at a time.
Value searchSorted(Builder &b, Value sorted, Value values, bool countEqual) {
  require(rankOf(sorted) == 2 && rankOf(values) == 2, "a sorted search takes two matrices");
  Value length = b.dim(sorted, 1);
  // With one more in front, a count is the position of the last element that it covers.
  Value padded = b.pad(sorted, {0, 0, 1, 0});
  auto settle = [&](Builder &inner, Value counts, Value bit) {
    Value trial = inner.minimum(inner.add(counts, bit), length);
    Value last = inner.gather(padded, trial, 1, 1);
    return countEqual ? inner.select(inner.less(values, last), counts, trial)
                      : inner.select(inner.less(last, values), trial, counts);
  };

  Value counts = b.fill(b.shape(values), b.intScalar(0));
  if (Dim size = shapeOf(sorted)[1]; size.isStatic()) {
    for (uint64_t bit = std::bit_floor(static_cast<uint64_t>(size.size())); bit > 0; bit /= 2)
      counts = settle(b, counts, b.intScalar(static_cast<int64_t>(bit)));
    return counts;
  }
  constexpr int64_t highestBit = int64_t{1} << 29;
  return b.whileLoop(
      {counts, b.intScalar(highestBit)},
      [](Builder &inner, ArrayRef<Value> state) { return inner.greater(state[1], 0); },
      [&](Builder &inner, ArrayRef<Value> state) -> Values {
        return {settle(inner, state[0], state[1]), inner.floorDiv(state[1], 2)};
      })[0];
}

} // namespace graphkiln::array
