#include "decompose/array/Statistics.h"

#include "decompose/nn/Elementary.h"

namespace graphkiln::array {

using namespace lite;

Value logSumExp(Builder &b, Value x, ArrayRef<int64_t> axes) {
  Value largest = b.reduce<ReduceMaxOp>(x, axes, true);
  Value shift = b.select(nn::isFinite(b, largest), largest, 0);
  return b.add(b.op<LogOp>(b.reduce<SumOp>(b.op<ExpOp>(b.sub(x, shift)), axes, true)), shift);
}

Distinct inAscendingOrder(Builder &b, const Distinct &found) {
  Sorted sorted = sort(b, found.values, 0, Order::Ascending);
  Value ranks = sort(b, sorted.indices, 0, Order::Ascending).indices;
  return {sorted.values, b.gather(found.firstIndices, sorted.indices),
          b.gather(ranks, found.inverse), b.gather(found.counts, sorted.indices)};
}

} // namespace graphkiln::array
