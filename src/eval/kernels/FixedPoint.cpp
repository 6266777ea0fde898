#include "eval/kernels/FixedPoint.h"

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

/// Calls `body(T{})` with the type that holds the elements of a quantised tensor.
template <typename Body> void visitStorage(DType type, Body body) {
  switch (type) {
  case DType::Int2:
  case DType::Int4:
  case DType::Int8: return body(int8_t{});
  case DType::UInt4:
  case DType::UInt8: return body(uint8_t{});
  case DType::Int16: return body(int16_t{});
  case DType::Int32: return body(int32_t{});
  default: unsupported("the evaluator has no arithmetic for quantised ", type);
  }
}

} // namespace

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

Affine::Affine(Type tensorType, lite::Activation activation) {
  auto type = dyn_cast<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(tensorType));
  if (!type || type.getStorageTypeIntegralWidth() > 32)
    unsupported("an operand or a result must be quantised with one scale");
  scale = static_cast<float>(type.getScale());
  unsigned bits = type.getStorageTypeIntegralWidth();
  DType storage = lite::dtypeOf(type);
  lowest = static_cast<int32_t>(lowestOf(storage));
  highest = static_cast<int32_t>(std::min(highestOf(storage), highestOf(DType::Int32)));
  require(scale > 0 && std::isfinite(scale) && type.getZeroPoint() >= lowest &&
              type.getZeroPoint() <= highest && (bits < 32 || type.getZeroPoint() == 0),
          "a scale or a zero point is out of range");
  zeroPoint = static_cast<int32_t>(type.getZeroPoint());
  auto [low, high] = clampRange(activation);
  clampTo(low, high);
}

void Affine::clampTo(float low, float high) {
  auto stored = [&](float real) { return store<double>(std::round(real / scale)); };
  std::tie(lowest, highest) = std::pair(stored(low), stored(high));
}

StepReader::StepReader(const KernelCall &call, unsigned operand)
    : stored(call.inputs[operand]), zeroPoint(Affine(call.op->getOperand(operand)).zeroPoint) {}

void StepReader::operator()(int64_t start, int64_t stride, MutableArrayRef<int32_t> steps) const {
  visitStorage(stored.dtype(), [&]<typename T>(T) {
    withWideVectors([stride, steps, in = reinterpret_cast<const T *>(stored.bytes().data()) + start,
                     zero = zeroPoint] {
      int32_t *__restrict out = steps.data();
      if (stride == 0)
        std::fill_n(out, steps.size(), *in - zero);
      else
        for (size_t i = 0; i < steps.size(); ++i)
          out[i] = in[i] - zero;
    });
  });
}

StepWriter::StepWriter(const KernelCall &call, const Affine &affine)
    : stored(call.allocate()), affine(affine) {}

void StepWriter::operator()(int64_t start, ArrayRef<int32_t> steps) const {
  visitStorage(stored.dtype(), [&]<typename T>(T) {
    using Bits = std::make_unsigned_t<T>;
    withWideVectors([steps, first = reinterpret_cast<Bits *>(stored.bytes().mutableData()) + start,
                     limits = affine] {
      Bits *__restrict out = first;
      for (size_t i = 0; i < steps.size(); ++i)
        out[i] = static_cast<Bits>(limits.store(steps[i]));
    });
  });
}

Tensor centeredInput(const KernelCall &call, unsigned operand, DType type) {
  const Tensor &input = call.inputs[operand];
  Tensor steps = call.temporary(type, input.shape());
  if (type == DType::Int32) {
    StepReader(call, operand)(0, 1, steps.mutableValues<int32_t>());
    return steps;
  }
  int32_t zero = Affine(call.op->getOperand(operand)).zeroPoint;
  visitStorage(input.dtype(), [&]<typename T>(T) {
    mapElements<T, float, true>(input, steps, [=](T x) { return x - zero; });
  });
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
