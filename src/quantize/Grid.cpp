#include "quantize/Grid.h"

#include "eval/kernels/RealValues.h"

#include <array>

namespace graphkiln::quantize {
namespace {

/// Keeps the product of two scales a normal float32.
constexpr double smallestScale = 1e-15;
constexpr int64_t signOffset = 128;

int64_t lowestOf(DType storage) {
  return isUnsigned(storage) ? 0 : llvm::minIntN(bitWidth(storage));
}

int64_t highestOf(DType storage) {
  return llvm::maxIntN(bitWidth(storage) + (isUnsigned(storage) ? 1 : 0));
}

} // namespace

Range rangeOf(ArrayRef<float> values) {
  // Independent lanes, because a compiler may not reorder a float reduction by itself.
  using Lanes = float __attribute__((vector_size(16)));
  constexpr size_t width = 4;
  constexpr size_t stride = 2 * width;
  constexpr float none = std::numeric_limits<float>::infinity();
  std::array<Lanes, 2> lows{Lanes{} + none, Lanes{} + none};
  std::array<Lanes, 2> highs{-lows[0], -lows[0]};
  auto unordered = Lanes{} != Lanes{};
  for (; values.size() >= stride; values = values.drop_front(stride)) {
    for (size_t half = 0; half < 2; ++half) {
      Lanes next;
      std::memcpy(&next, values.data() + half * width, sizeof next);
      lows[half] = lows[half] < next ? lows[half] : next;
      highs[half] = highs[half] > next ? highs[half] : next;
      unordered |= next != next; // NOLINT(misc-redundant-expression)
    }
  }
  Range range;
  for (size_t lane = 0; lane < width; ++lane) {
    if (unordered[lane] != 0)
      return Range::everything();
    range = range.joined({lows[0][lane], highs[0][lane]}).joined({lows[1][lane], highs[1][lane]});
  }
  for (float value : values)
    range = range.joined(std::isnan(value) ? Range::everything() : Range{value, value});
  return range;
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
  type = lite::elementTypeOf(type);
  if (auto whole = dyn_cast<mlir::quant::UniformQuantizedType>(type))
    return uniform(lite::dtypeOf(type), whole.getScale(), whole.getZeroPoint());
  auto channels = dyn_cast<mlir::quant::UniformQuantizedPerAxisType>(type);
  if (!channels)
    return std::nullopt;
  return Grid{lite::dtypeOf(type), SmallVector<double, 1>(channels.getScales()),
              SmallVector<int64_t, 1>(channels.getZeroPoints()),
              channels.getScales().size() == 1 ? -1 : channels.getQuantizedDimension()};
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
  unsigned flags = isUnsigned(storage) ? 0 : mlir::quant::QuantizationFlags::Signed;
  Type integer = mlir::IntegerType::get(context, bitWidth(storage));
  Type real = mlir::Float32Type::get(context);
  if (isPerTensor())
    return mlir::quant::UniformQuantizedType::get(flags, integer, real, scale(), zeroPoint(),
                                                  lowestOf(storage), highestOf(storage));
  return mlir::quant::UniformQuantizedPerAxisType::get(flags, integer, real, scales, zeroPoints,
                                                       static_cast<int32_t>(axis),
                                                       lowestOf(storage), highestOf(storage));
}

Tensor realValues(const Tensor &stored, Type type) {
  return lite::isQuantized(type) ? eval::dequantize(stored, type)
                                 : stored.convertedTo(DType::Float32);
}

Tensor storedValues(const Tensor &tensor, Type type) {
  bool isReal = tensor.dtype() == DType::Float32;
  return isReal && lite::isQuantized(type) ? eval::quantize(tensor, type) : tensor;
}

} // namespace graphkiln::quantize
