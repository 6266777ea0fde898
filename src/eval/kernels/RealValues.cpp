#include "eval/kernels/RealValues.h"

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/Exponential.h"

namespace graphkiln::eval {
namespace {

using namespace mlir::quant;

/// Scales and zero points that broadcast against a tensor once it is reshaped to `shape`.
struct ParameterGrid {
  Ints shape;
  Tensor scales, zeroPoints;
};

ParameterGrid blockGrid(UniformQuantizedSubChannelType type, ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> blocks = type.getScales().getType().getShape();
  require(blocks.size() == shape.size(), "the scales do not fit a tensor of shape ", shape);
  Ints tensorShape, gridShape;
  for (auto [size, count] : llvm::zip(shape, blocks)) {
    require(count > 0 && size % count == 0, "the scales do not fit a tensor of shape ", shape);
    tensorShape.append({count, size / count});
    gridShape.append({count, 1});
  }
  std::vector<double> scales;
  for (const llvm::APFloat &scale : type.getScales().getValues<llvm::APFloat>())
    scales.push_back(scale.convertToDouble());
  Ints zeroPoints;
  for (const llvm::APInt &zero : type.getZeroPoints().getValues<llvm::APInt>())
    zeroPoints.push_back(type.isSigned() ? zero.getSExtValue()
                                         : static_cast<int64_t>(zero.getZExtValue()));
  return {tensorShape, Tensor::fromDoubles(DType::Float32, gridShape, scales),
          Tensor::fromInts(DType::Float32, gridShape, zeroPoints)};
}

ParameterGrid gridOf(Type type, ArrayRef<int64_t> shape) {
  type = lite::elementTypeOf(type);
  if (auto uniform = dyn_cast<UniformQuantizedType>(type))
    return {Ints(shape), Tensor::fromDoubles(DType::Float32, {}, uniform.getScale()),
            Tensor::fromInts(DType::Float32, {}, uniform.getZeroPoint())};
  if (auto blockwise = dyn_cast<UniformQuantizedSubChannelType>(type))
    return blockGrid(blockwise, shape);
  auto perAxis = dyn_cast<UniformQuantizedPerAxisType>(type);
  require(static_cast<bool>(perAxis), "a tensor has no quantisation parameters");
  Ints grid(shape.size(), 1);
  grid[normalizeAxis(perAxis.getQuantizedDimension(), std::ssize(shape))] =
      std::ssize(perAxis.getScales());
  return {Ints(shape), Tensor::fromDoubles(DType::Float32, grid, perAxis.getScales()),
          Tensor::fromInts(DType::Float32, grid, perAxis.getZeroPoints())};
}

/// Maps float32 `values` through `map(value, scale, zeroPoint)` into `result`.
template <typename Map>
void mapWithParameters(const Tensor &values, const Tensor &result, Type type, Map map) {
  ParameterGrid grid = gridOf(type, values.shape());
  const float *in = values.values<float>().data();
  const float *scales = grid.scales.values<float>().data();
  const float *zeros = grid.zeroPoints.values<float>().data();
  float *out = result.mutableValues<float>().data();
  auto mapRow = [&](const Row &row) {
    int64_t at = row.start[1];
    if (row.step[1] == 0) {
      withWideVectors([=, scale = scales[at], zero = zeros[at]] {
        for (int64_t i = row.start[0], end = i + row.count; i < end; ++i)
          out[i] = map(in[i], scale, zero);
      });
    } else {
      for (int64_t i = row.start[0], end = i + row.count; i < end; ++i, at += row.step[1])
        out[i] = map(in[i], scales[at], zeros[at]);
    }
  };
  forEachRow({values.reshaped(grid.shape), View(grid.scales).broadcast(grid.shape)}, Order::Any,
             mapRow);
}

} // namespace

Tensor dequantize(const Tensor &stored, Type type) {
  require(isInteger(stored.dtype()), "a quantised tensor holds ", stored.dtype());
  Tensor real = stored.convertedTo(DType::Float32);
  mapWithParameters(real, real, type,
                    [](float value, float scale, float zero) { return (value - zero) * scale; });
  return real;
}

Tensor quantize(const Tensor &real, Type type) {
  DType storage = lite::dtypeOf(type);
  float levels = std::ldexp(1.0F, bitWidth(storage));
  float lowest = isUnsigned(storage) ? 0 : -levels / 2;
  float highest = lowest + levels - 1;
  Tensor steps = Tensor::allocate(DType::Float32, real.shape());
  mapWithParameters(real.convertedTo(DType::Float32), steps, type,
                    [=](float value, float scale, float zero) {
                      return approx::bounded(std::round(value / scale) + zero, lowest, highest);
                    });
  if (elementSize(storage) > 1)
    return steps.convertedTo(storage);
  Tensor stored = Tensor::allocate(storage, real.shape());
  mapElements<float, uint8_t, true>(
      steps, stored, [](float step) { return static_cast<int32_t>(std::isnan(step) ? 0 : step); });
  return stored;
}

Tensor zeroOf(Type type) {
  DType storage = lite::dtypeOf(type);
  if (auto uniform = dyn_cast<UniformQuantizedType>(lite::elementTypeOf(type)))
    return Tensor::fromInts(storage, {}, uniform.getZeroPoint());
  return Tensor::zeros(storage, {});
}

Tensor floatInput(const KernelCall &call, unsigned operand) {
  const Tensor &input = call.inputs[operand];
  Type type = call.op->getOperand(operand).getType();
  if (lite::isQuantized(type))
    return dequantize(input, type);
  if (!isFloat(input.dtype()) || input.dtype() == DType::Float64)
    unsupportedType(call, operand);
  return input.convertedTo(DType::Float32);
}

Tensor numericInput(const KernelCall &call, unsigned operand) {
  const Tensor &input = call.inputs[operand];
  if (input.dtype() == DType::Float64 || isComplex(input.dtype()))
    return input;
  if (isFloat(input.dtype()) || lite::isQuantized(call.op->getOperand(operand)))
    return floatInput(call, operand);
  Tensor wide = input.convertedTo(DType::Int64);
  if (input.dtype() == DType::UInt64 &&
      llvm::any_of(wide.values<int64_t>(), [](int64_t value) { return value < 0; }))
    unsupported("arithmetic on uint64 values of 64 significant bits is not supported");
  return wide;
}

Tensor convertedNumbers(const Tensor &numbers, DType target) {
  // In memory they take a whole byte, so they could keep values that a file cannot.
  if (isInteger(target) && bitWidth(target) < 8)
    unsupported("the evaluator cannot compute values of ", target);
  return numbers.convertedTo(target);
}

Tensor allocateNumbers(const KernelCall &call, DType type, unsigned result) {
  return call.temporary(type, call.shapes[result].sizes());
}

void setNumbers(const KernelCall &call, const Tensor &numbers, unsigned result) {
  Type type = call.op->getResult(result).getType();
  call.outputs[result] = lite::isQuantized(type) ? quantize(numbers, type)
                                                 : convertedNumbers(numbers, lite::dtypeOf(type));
}

Ints reducedShape(const KernelCall &call) {
  Ints shape(call.inputs[0].shape());
  if (!shape.empty())
    for (int64_t axis : call.inputs[1].toInts())
      shape[normalizeAxis(axis, std::ssize(shape))] = 1;
  return shape;
}

void requireSameType(const Tensor &a, const Tensor &b) {
  require(a.dtype() == b.dtype(), "the operands are ", a.dtype(), " and ", b.dtype(),
          ", but must have one type");
}

void unsupportedType(const KernelCall &call, unsigned operand) {
  unsupported("the evaluator cannot run ", lite::displayName(call.op), " on ",
              call.inputs[operand].dtype());
}

std::pair<float, float> clampRange(lite::Activation activation) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  switch (activation) {
  case lite::Activation::None: return {-infinity, infinity};
  case lite::Activation::Relu: return {0, infinity};
  case lite::Activation::ReluN1To1: return {-1, 1};
  case lite::Activation::Relu6: return {0, 6};
  default: unsupported("only a recurrent op can have a fused tanh or sign bit");
  }
}

void activate(MutableArrayRef<float> values, lite::Activation activation) {
  if (activation == lite::Activation::Tanh) {
    for (float &value : values)
      value = approx::tanh(value);
  } else if (activation == lite::Activation::SignBit) {
    for (float &value : values)
      value = std::signbit(value) ? 1 : 0;
  } else if (activation != lite::Activation::None) {
    auto [low, high] = clampRange(activation);
    for (float &value : values)
      value = smaller(high, larger(low, value));
  }
}

} // namespace graphkiln::eval
