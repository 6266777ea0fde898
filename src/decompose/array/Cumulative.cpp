// Products and log-sums run in order. A parallel scan would be faster, but its partial products can
// overflow where the true ones do not.

#include "decompose/array/Cumulative.h"

#include "decompose/Scan.h"
#include "decompose/array/Axes.h"

namespace graphkiln::array {

using namespace lite;

namespace {

constexpr int64_t longestUnrolledScan = 8;

Value logAddExp(Builder &b, Value lhs, Value rhs) {
  Value high = b.maximum(lhs, rhs);
  // Equal infinities have no difference.
  Value gap = b.select(b.equal(lhs, rhs), 0, b.sub(b.minimum(lhs, rhs), high));
  return b.add(high, b.op<LogOp>(b.add(b.op<ExpOp>(gap), 1)));
}

Value accumulate(Builder &b, Value total, Value next, Accumulation kind) {
  return kind == Accumulation::Product ? b.mul(total, next) : logAddExp(b, total, next);
}

/// Over the first axis, from a `start` that has the shape of one slice.
Value unrolledScan(Builder &b, Value input, Value start, Accumulation kind, bool exclusive) {
  Values totals = b.unpack(input, 0);
  if (exclusive) {
    totals.pop_back();
    totals.insert(totals.begin(), start);
  }
  for (size_t i = exclusive ? 2 : 1; i < totals.size(); ++i)
    totals[i] = accumulate(b, totals[i - 1], totals[i], kind);
  return b.pack(totals, 0);
}

Value loopedScan(Builder &b, Value input, Value start, Accumulation kind, bool exclusive) {
  auto step = [&](Builder &inner, Value index, ArrayRef<Value> before) {
    Value total = accumulate(inner, before[0], inner.gather(input, index), kind);
    return StepResult{{total}, {exclusive ? before[0] : total}};
  };
  return runSteps(b, {b.dim(input, 0)}, start, step).outputs[0];
}

} // namespace

Value cumulative(Builder &b, Value input, int64_t axis, Accumulation kind, ScanOrder order) {
  axis = normalizeAxis(axis, rankOf(input));
  if (shapeOf(input).elementCount() == 0)
    return input;
  if (kind == Accumulation::Sum)
    return b.op<CumsumOp>({input, b.intScalar(axis)},
                          {{"exclusive", order.exclusive}, {"reverse", order.reverse}});

  Value slices = b.moveAxis(order.reverse ? reverse(b, input, axis) : input, axis, 0);
  Value neutral =
      kind == Accumulation::Product ? b.scalarLike(input, 1) : lowestScalar(b, dtypeOf(input));
  Value start = b.fill(sizesOf(b, slices, 1, rankOf(slices)), neutral);
  Dim length = shapeOf(slices)[0];
  bool isShort = length.isStatic() && length.size() <= longestUnrolledScan;
  Value totals = (isShort ? unrolledScan : loopedScan)(b, slices, start, kind, order.exclusive);
  totals = b.moveAxis(totals, 0, axis);
  return order.reverse ? reverse(b, totals, axis) : totals;
}

} // namespace graphkiln::array
