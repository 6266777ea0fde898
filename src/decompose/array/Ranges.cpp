#include "decompose/array/Ranges.h"

namespace graphkiln::array {

bool dividesExactly(Value delta) {
  int exponent = 0;
  return std::abs(std::frexp(lite::splatOf(delta).value_or(0), &exponent)) == 0.5;
}

Value rangeLength(Builder &b, Value start, Value limit, Value delta) {
  Value count = b.op<lite::CeilOp>(b.div(b.sub(limit, start), delta));
  return b.maximum(b.cast(count, DType::Int32), 0);
}

Value float64RangeLength(Builder &b, Float64Values &float64, Value start, Value limit,
                         Value delta) {
  auto count = [](Builder &at, ArrayRef<Value> bounds) {
    return Values{rangeLength(at, bounds[0], bounds[1], bounds[2])};
  };
  Value length = float64.lower(b, {start, limit, delta}, count).front();
  if (!lite::constantOf(length) && !dividesExactly(delta))
    unsupported("float32 could miscount a range of float64 whose bounds are not constant");
  return length;
}

Value steps(Builder &b, Value start, Value delta, Value length) {
  return b.add(b.mul(b.cast(b.range(length), lite::dtypeOf(start)), delta), start);
}

} // namespace graphkiln::array
