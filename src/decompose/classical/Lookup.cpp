#include "decompose/classical/Lookup.h"

#include "decompose/array/Axes.h"
#include "decompose/nn/Elementary.h"

namespace graphkiln::classical {
using namespace lite;

namespace {

/// Null unless the keys are integers that lie close together.
Value positionByTable(Builder &b, Value x, const Tensor &keys) {
  if (!isInteger(keys.dtype()))
    return {};
  Ints numbers = keys.toInts();
  auto [least, largest] = std::ranges::minmax(numbers);
  constexpr int64_t farthest = 1 << 30;
  if (least < -farthest || largest > farthest || largest - least > 4 * keys.size() + 256)
    return {};
  // The two ends stand for all that lies beyond.
  Ints positions(largest - least + 3);
  for (int64_t index = keys.size(); index > 0; --index)
    positions[numbers[index - 1] - least + 1] = index;
  x = bitWidth(dtypeOf(x)) < 32 ? b.cast(x, DType::Int32) : x;
  Value offset = b.sub(b.cast(nn::clamp(b, x, least - 1, largest + 1), DType::Int32), least - 1);
  return b.gather(b.ints(positions), offset);
}

} // namespace

Value positionAmong(Builder &b, Value x, const Tensor &keys) {
  int64_t count = keys.size();
  if (count == 0)
    return b.fill(b.shape(x), b.intScalar(0));
  if (Value positions = positionByTable(b, x, keys))
    return positions;
  if (count >= 1 << 24)
    unsupported("a table of ", count, " keys is too long");
  Value column = b.reshape(x, {-1, 1});
  Value matches = b.equal(column, b.constant(keys.reshaped({1, count})));
  // Earlier keys rank higher, and no key ranks 0.
  Value ranks = b.cast(b.sub(count, b.range(count)), DType::Float32);
  Value best = b.reduce<ReduceMaxOp>(b.select(matches, ranks, 0), {1}, true);
  if (keys.dtype() == DType::Float32) {
    ArrayRef<float> numbers = keys.values<float>();
    const float *missing = llvm::find_if(numbers, [](float key) { return std::isnan(key); });
    if (missing != numbers.end())
      best = b.select(nn::isNan(b, column), numbers.end() - missing, best);
  }
  Value positions = b.select(b.equal(best, 0), 0, b.sub(count + 1, best));
  return b.reshapeTo(b.cast(positions, DType::Int32), b.shape(x));
}

Value pickFrom(Builder &b, const Tensor &table, Value positions) {
  if (table.dtype() != DType::String || rankOf(positions) == 1)
    return b.gather(b.constant(table), positions);
  Value picked = b.gather(b.constant(table), array::flatten(b, positions));
  return b.reshapeTo(picked, b.shape(positions));
}

} // namespace graphkiln::classical
