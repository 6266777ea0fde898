#include "eval/kernels/FixedPoint.h"

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {

Multiplier::Multiplier(double factor) {
  require(std::isfinite(factor), "the scales of an op are out of range");
  int64_t rounded = std::llround(std::ldexp(std::frexp(factor, &exponent), 31));
  if (rounded == int64_t{1} << 31) {
    rounded /= 2;
    ++exponent;
  }
  require(exponent < 32, "the scales of an op are out of range");
  mantissa = static_cast<int32_t>(rounded);
  if (exponent < -31)
    mantissa = exponent = 0;
}

int64_t Multiplier::timesWide(int64_t x) const {
  int64_t reduced = std::min<int64_t>((int64_t{mantissa} + (1 << 15)) >> 16, 0x7FFF);
  int shift = std::max(15 - exponent, 1);
  return plus(times(x, reduced), int64_t{1} << (shift - 1)) >> shift;
}

Affine::Affine(Type tensorType, lite::Activation activation) {
  auto type = dyn_cast<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(tensorType));
  if (!type || type.getStorageTypeIntegralWidth() > 32)
    unsupported("an operand or a result must be quantised with one scale");
  scale = static_cast<float>(type.getScale());
  unsigned bits = type.getStorageTypeIntegralWidth();
  lowest = static_cast<int32_t>(type.isSigned() ? llvm::minIntN(bits) : 0);
  highest = static_cast<int32_t>(llvm::maxIntN(type.isSigned() || bits == 32 ? bits : bits + 1));
  require(scale > 0 && type.getZeroPoint() >= lowest && type.getZeroPoint() <= highest &&
              (bits < 32 || type.getZeroPoint() == 0),
          "a scale or a zero point is out of range");
  zeroPoint = static_cast<int32_t>(type.getZeroPoint());
  auto [low, high] = clampRange(activation);
  clampTo(low, high);
}

void Affine::clampTo(float low, float high) {
  auto stored = [&](float real) { return store<double>(std::round(real / scale)); };
  std::tie(lowest, highest) = std::pair(stored(low), stored(high));
}

Tensor centeredInput(const KernelCall &call, unsigned operand, DType type) {
  const Tensor &input = call.inputs[operand];
  int32_t zero = Affine(call.op->getOperand(operand)).zeroPoint;
  Tensor steps = call.temporary(type, input.shape());
  auto center = [&]<typename T>(T) {
    if (type == DType::Float32)
      mapElements<T, float, true>(input, steps, [=](T x) { return static_cast<float>(x - zero); });
    else
      mapElements<T, int32_t>(input, steps, [=](T x) { return x - zero; });
  };
  switch (input.dtype()) {
  case DType::Int2:
  case DType::Int4:
  case DType::Int8: center(int8_t{}); break;
  case DType::UInt4:
  case DType::UInt8: center(uint8_t{}); break;
  case DType::Int16: center(int16_t{}); break;
  case DType::Int32: return input.convertedTo(type);
  default: unsupportedType(call, operand);
  }
  return steps;
}

void setStored(const KernelCall &call, const Tensor &stored) {
  Tensor &output = call.allocate(0, stored.shape());
  if (elementSize(output.dtype()) == 1)
    mapElements<int32_t, uint8_t, true>(stored, output, std::identity());
  else
    output = stored.convertedTo(output.dtype());
}

} // namespace graphkiln::eval
