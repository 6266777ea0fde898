#include "decompose/array/Statistics.h"

#include "decompose/nn/Elementary.h"

namespace graphkiln::array {

using namespace lite;

Value logSumExp(Builder &b, Value x, ArrayRef<int64_t> axes) {
  return axes.empty() ? x : logSumExp(b, x, b.ints(axes));
}

Value logSumExp(Builder &b, Value x, Value axes) {
  Value largest = b.op<ReduceMaxOp>({x, axes}, {{"keep_dims", true}});
  Value shift = b.select(nn::isFinite(b, largest), largest, 0);
  Value sum = b.op<SumOp>({b.op<ExpOp>(b.sub(x, shift)), axes}, {{"keep_dims", true}});
  return b.add(b.op<LogOp>(sum), shift);
}

Distinct inAscendingOrder(Builder &b, const Distinct &found) {
  Sorted sorted = sort(b, found.values, 0, Order::Ascending);
  Value ranks = sort(b, sorted.indices, 0, Order::Ascending).indices;
  return {sorted.values, b.gather(found.firstIndices, sorted.indices),
          b.gather(ranks, found.inverse), b.gather(found.counts, sorted.indices)};
}

} // namespace graphkiln::array
