#include "decompose/packed/BlockWeights.h"

#include "decompose/nn/Quantized.h"
#include "lite/Queries.h"

namespace graphkiln::packed {
using namespace lite;

namespace {

/// The kernels take only signed integers. The middle of an unsigned type becomes 0.
int middleOf(DType type) { return isUnsigned(type) ? 1 << (bitWidth(type) - 1) : 0; }

Tensor asSigned(const Tensor &integers) {
  int middle = middleOf(integers.dtype());
  if (middle == 0)
    return integers;
  Tensor result = Tensor::allocate(bitWidth(integers.dtype()) == 4 ? DType::Int4 : DType::Int8,
                                   integers.shape());
  llvm::transform(integers.values<uint8_t>(), result.mutableValues<int8_t>().begin(),
                  [&](uint8_t number) { return static_cast<int8_t>(number - middle); });
  return result;
}

/// Splits `axis` into the blocks and their elements. A short last block is filled up.
Value dequantizeAlong(Builder &b, const Tensor &integers, int64_t axis,
                      const nn::LinearScale &linear) {
  int64_t length = integers.dim(axis), size = std::min(linear.blockSize, length);
  int64_t blocks = (length + size - 1) / size;
  Ints filled(integers.shape()), perBlock = filled;
  filled[axis] = blocks * size;
  perBlock[axis] = blocks;
  Ints split = perBlock;
  split.insert(split.begin() + axis + 1, size);
  Tensor whole = Tensor::zeros(integers.dtype(), split);
  int64_t from = product(integers.shape().drop_front(axis)),
          to = product(ArrayRef(filled).drop_front(axis));
  for (int64_t row = 0; row < integers.size() / from; ++row)
    llvm::copy(integers.values<int8_t>().slice(row * from, from),
               &whole.mutableValues<int8_t>()[row * to]);
  auto ofBlocks = [&](Value x) {
    return x ? b.expandDims(b.reshape(b.cast(x, DType::Float32), perBlock), axis + 1) : x;
  };
  Value reals = dequantizeBlocks(b, whole, ofBlocks(linear.scale), ofBlocks(linear.zeroPoint));
  return b.slice(b.reshape(reals, filled), axis, 0, length);
}

/// Null unless the runtime has such a type.
Value dequantizeNibbles(Builder &b, const Tensor &integers, const nn::LinearScale &linear) {
  Value points = linear.zeroPoint ? b.cast(linear.zeroPoint, DType::Int32) : b.intScalar(0);
  points = b.sub(points, middleOf(integers.dtype()));
  bool isWhole = shapeOf(linear.scale).elementCount() == 1;
  int64_t axis = isWhole ? 0 : normalizeAxis(linear.axis, integers.rank());
  Type wide = nn::runtimeQuantizedType({DType::Int8, -8, 7}, linear.scale, points, axis);
  std::optional<ChannelScales> own = wide ? channelScalesOf(wide) : std::nullopt;
  if (!own || (!isWhole && std::ssize(own->scales) != integers.dim(axis)))
    return {};
  Type type = quantizedType(b.context(), DType::Int4, own->scales, own->zeroPoints, axis);
  return b.op<DequantizeOp>(b.constant(asSigned(integers), type));
}

} // namespace

Value dequantizeWeights(Builder &b, Value stored, const nn::LinearScale &linear) {
  const Tensor *integers = constantOf(stored);
  int bits = integers && isInteger(integers->dtype()) && integers->size() >= fewestWeights
                 ? bitWidth(integers->dtype())
                 : 0;
  if ((bits == 4 || bits == 8) && linear.blockSize > 0 && shapeOf(linear.scale).elementCount() != 1)
    return dequantizeAlong(b, *integers, normalizeAxis(linear.axis, integers->rank()), linear);
  // XNNPACK decodes only whole bytes as it loads, and without it convolutions are slow.
  Value reals =
      bits == 4 && integers->rank() == 2 ? dequantizeNibbles(b, *integers, linear) : Value();
  return reals ? reals : nn::dequantizeLinear(b, stored, linear);
}

Value dequantizeBlocks(Builder &b, const Tensor &integers, Value scales, Value zeroPoints) {
  Tensor stored = asSigned(integers);
  Value steps = integers.size() < fewestWeights
                    ? b.constant(stored.convertedTo(DType::Float32))
                    : b.op<DequantizeOp>(
                          b.constant(stored, quantizedType(b.context(), stored.dtype(), 1.0, 0)));
  Value offsets =
      b.sub(zeroPoints ? zeroPoints : b.scalarLike(steps, 0), middleOf(integers.dtype()));
  return b.mul(splatOf(offsets) == 0.0 ? steps : b.sub(steps, offsets), scales);
}

Value hybridBlocks(Builder &b, const Tensor &integers, const Tensor &scales,
                   const Tensor &zeroPoints) {
  constexpr int64_t fewestRows = 4, sizeMultiple = 32;
  constexpr float leastHalf = 0x1p-24F, leastPreciseHalf = 0x1p-12F, largestHalf = 65504;
  int64_t rows = integers.dim(0), size = integers.dim(2);
  float largest = 0;
  for (auto [scale, point] : llvm::zip_equal(scales.values<float>(), zeroPoints.values<float>())) {
    if (std::isnan(scale) || !(point >= 0 && point <= 15) || point != std::trunc(point))
      return {};
    largest = std::max(largest, std::abs(scale));
  }
  if (integers.size() < fewestWeights || rows < fewestRows || size % sizeMultiple != 0 ||
      largest < leastPreciseHalf || largest > largestHalf)
    return {};

  Tensor stored = asSigned(integers).reshaped({rows, integers.dim(1) * size});
  Tensor halves = Tensor::allocate(DType::Float16, {rows, integers.dim(1)});
  Ints points;
  for (auto [block, scale] : llvm::enumerate(scales.values<float>())) {
    auto point = static_cast<int8_t>(zeroPoints.values<float>()[block] - 8);
    MutableArrayRef<int8_t> own = stored.mutableValues<int8_t>().slice(block * size, size);
    // A scale must be positive. Flipping the bits of a number negates it, but for the zero point.
    if (std::abs(scale) < leastHalf) {
      llvm::fill(own, point = 0);
    } else if (scale < 0) {
      for (int8_t &number : own)
        number = static_cast<int8_t>(~number);
      point = static_cast<int8_t>(~point);
    }
    points.push_back(point);
    halves.mutableValues<Float16>()[block] =
        static_cast<Float16>(std::max(std::abs(scale), leastHalf));
  }
  Type type = blockwiseType(b.context(), DType::Int4, halves, points, size);
  return b.op<DequantizeOp>(b.constant(stored, type));
}

} // namespace graphkiln::packed
