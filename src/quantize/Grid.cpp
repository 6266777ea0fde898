#include "quantize/Grid.h"

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/RealValues.h"
#include "lite/QuantizedTypes.h"

namespace graphkiln::quantize {
namespace {

/// Keeps the product of two scales a normal float32.
constexpr double smallestScale = 1e-15;
constexpr int64_t signOffset = 128;

} // namespace

Range rangeOf(ArrayRef<float> values) {
  if (values.empty())
    return {};
  // As integers in the same order, which a compiler may compare in any order. NaNs lie outermost.
  auto reordered = [](int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; };
  int32_t least = INT32_MAX;
  int32_t greatest = INT32_MIN;
  eval::withWideVectors([&] {
    int32_t low = least, high = greatest;
    for (float value : values) {
      int32_t key = reordered(std::bit_cast<int32_t>(value));
      low = std::min(low, key);
      high = std::max(high, key);
    }
    least = low;
    greatest = high;
  });
  // Adding zero makes a negative zero positive.
  Range range{std::bit_cast<float>(reordered(least)) + 0.0,
              std::bit_cast<float>(reordered(greatest)) + 0.0};
  return std::isnan(range.low) || std::isnan(range.high) ? Range::everything() : range;
}

Grid Grid::symmetric(DType storage, ArrayRef<double> scales, int64_t axis) {
  return {storage, SmallVector<double, 1>(scales), SmallVector<int64_t, 1>(scales.size(), 0),
          scales.size() == 1 ? -1 : axis};
}

Grid Grid::covering(Range range, DType storage, double leastScale) {
  // Any grid holds a tensor of zeros. A middling one keeps the ratios to its neighbours tame.
  if (range.span() == 0)
    range = {0, 1};
  auto lowest = static_cast<double>(lowestOf(storage));
  auto highest = static_cast<double>(highestOf(storage));
  double step =
      storage == DType::Int16 ? range.magnitude() / highest : range.span() / (highest - lowest);
  double scale = static_cast<float>(std::max({step, leastScale, smallestScale}));
  if (storage == DType::Int16)
    return uniform(storage, scale);
  double zero = std::round(lowest - std::min(range.low, 0.0) / step);
  return uniform(storage, scale, static_cast<int64_t>(std::clamp(zero, lowest, highest)));
}

std::optional<Grid> Grid::of(Type type) {
  std::optional<lite::ChannelScales> own = lite::channelScalesOf(type);
  if (!own)
    return std::nullopt;
  int64_t axis = own->scales.size() == 1 ? -1 : own->axis;
  return Grid{lite::dtypeOf(type), std::move(own->scales), std::move(own->zeroPoints), axis};
}

bool Grid::isSymmetric() const {
  return llvm::all_of(zeroPoints, [](int64_t point) { return point == 0; });
}

Range Grid::reach() const {
  return {scale() * static_cast<double>(lowestOf(storage) - zeroPoint()),
          scale() * static_cast<double>(highestOf(storage) - zeroPoint())};
}

Grid Grid::storedAs(DType other) const {
  Grid result = *this;
  result.storage = other;
  if (other != storage)
    for (int64_t &point : result.zeroPoints)
      point += other == DType::UInt8 ? signOffset : -signOffset;
  return result;
}

Type Grid::type(MLIRContext *context) const {
  return lite::quantizedType(context, storage, scales, zeroPoints, axis);
}

double elementsOf(Value value) {
  lite::Shape shape = lite::shapeOf(value);
  double count = 1;
  for (int64_t size : shape.hasRank() ? shape.sizesOrDynamic() : Ints())
    count *= static_cast<double>(std::abs(size));
  return count;
}

} // namespace graphkiln::quantize
