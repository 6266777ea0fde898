#include "eval/kernels/ProductArithmetic.h"

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

using namespace lite;
using mlir::quant::UniformQuantizedPerAxisType;

std::vector<double> channelScales(Value weights, int64_t axis, int64_t channels) {
  auto perAxis = dyn_cast<UniformQuantizedPerAxisType>(elementTypeOf(weights));
  if (!perAxis)
    return std::vector<double>(channels, Affine(weights).scale);
  if (perAxis.getQuantizedDimension() != axis || std::ssize(perAxis.getScales()) != channels)
    unsupported("the weights must have one scale, or one for each output channel");
  std::vector<double> scales;
  for (double scale : perAxis.getScales())
    scales.push_back(static_cast<float>(scale));
  return scales;
}

bool quantizesAsymmetrically(const KernelCall &call, Value weights) {
  Type type = elementTypeOf(weights);
  if (isa<FullyConnectedOp, BatchMatMulOp>(call.op))
    return intOption(call.op, "asymmetric_quantize_inputs") != 0 ||
           isa<mlir::quant::UniformQuantizedSubChannelType>(type);
  auto perAxis = dyn_cast<UniformQuantizedPerAxisType>(type);
  return !isa<Conv2DOp>(call.op) || (perAxis && !llvm::all_equal(perAxis.getScales())) ||
         call.inputs[0].dim(3) != call.inputs[1].dim(3);
}

/// As `std::round`, for values that fit an int32, in a form that vectorises.
template <typename T> int32_t nearest(T value) {
  auto whole = static_cast<int32_t>(value);
  return whole + static_cast<int32_t>((value - static_cast<T>(whole)) * 2);
}

[[gnu::always_inline]] inline void roundRun(ArrayRef<float> values, float *out, bool isAsymmetric) {
  float low = 0, high = 0;
  for (float value : values) {
    low = smaller(value, low);
    high = larger(value, high);
  }
  float reach = larger(high, -low);
  double step = isAsymmetric ? (static_cast<double>(high) - low) / 255 : reach / 127;
  auto scale = static_cast<float>(step);
  if (!std::isnormal(scale)) {
    llvm::copy(values, out);
    return;
  }
  float inverse = isAsymmetric ? 1 / scale : 127 / reach;
  float zero = isAsymmetric ? static_cast<float>(nearest(-128 - low / step)) : 0;
  for (float value : values) {
    float position = smaller(larger(zero + value * inverse, -128.0F), 127.0F);
    *out++ = (static_cast<float>(nearest(position)) - zero) * scale;
  }
}

/// A whole number that a float kernel has left in the room of an int32.
int64_t wideSum(int32_t bits) {
  return static_cast<int64_t>(smaller(larger(std::bit_cast<float>(bits), -0x1p62F), 0x1p62F));
}

/// The same, wrapped around as a 32-bit accumulator leaves it, in a form that vectorises.
int32_t narrowSum(int32_t bits) {
  auto sum = std::bit_cast<float>(bits);
  sum -= 0x1p32F * std::rint(sum * 0x1p-32F);
  return static_cast<int32_t>(sum < 0x1p31F ? sum : -0x1p31F);
}

template <typename Vector> void repeatWithinBlock(Vector &values) {
  size_t period = values.size();
  values.resize(std::max(period, blockLength / period * period));
  for (size_t i = period; i < values.size(); ++i)
    values[i] = values[i - period];
}

} // namespace

Tensor roundedToBytes(const Tensor &input, int64_t length, bool isAsymmetric) {
  Tensor rounded = Tensor::allocate(DType::Float32, input.shape());
  for (int64_t start = 0; start < input.size(); start += length)
    withWideVectors([&] {
      roundRun(input.values<float>().slice(start, length),
               rounded.mutableValues<float>().data() + start, isAsymmetric);
    });
  return rounded;
}

Tensor hybridWeights(const KernelCall &call, unsigned operand) {
  const Tensor &stored = call.inputs[operand];
  Value value = call.op->getOperand(operand);
  if (stored.dtype() != DType::UInt8 || !isQuantized(value))
    return floatInput(call, operand);
  return dequantize({DType::Int8, stored.shape(), stored.bytes()}, value.getType());
}

ProductArithmetic::ProductArithmetic(const KernelCall &call, ProductOperands operands)
    : operands(operands) {
  Value input = call.op->getOperand(operands.input);
  if (!isQuantized(input))
    return;
  output.emplace(call.op->getResult(0), activationOf(call.op));
  int64_t channels = call.inputs[operands.weights].dim(operands.channelAxis);
  float inputScale = Affine(input).scale;
  for (double scale :
       channelScales(call.op->getOperand(operands.weights), operands.channelAxis, channels)) {
    factors.push_back(inputScale * scale / output->scale);
    multipliers.emplace_back(factors.back());
  }
  biases = call.has(operands.bias) ? call.inputs[operands.bias].toInts() : Ints(channels, 0);
  repeatWithinBlock(factors);
  repeatWithinBlock(multipliers);
  repeatWithinBlock(biases);
}

Tensor ProductArithmetic::input(const KernelCall &call) const {
  if (output)
    return centeredInput(call, operands.input, DType::Float32);
  Tensor real = floatInput(call, operands.input);
  Value weights = call.op->getOperand(operands.weights);
  if (!isQuantized(weights))
    return real;
  bool isAsymmetric = quantizesAsymmetrically(call, weights);
  if (auto product = dyn_cast<BatchMatMulOp>(call.op)) {
    if (!product.getAdjX())
      return roundedToBytes(real, real.dim(-1), isAsymmetric);
    return transposedMatrices(roundedToBytes(transposedMatrices(real), real.dim(-2), isAsymmetric));
  }
  int64_t length = isa<FullyConnectedOp>(call.op) ? call.inputs[operands.weights].dim(1)
                                                  : product(real.shape().drop_front());
  return roundedToBytes(real, length, isAsymmetric);
}

Tensor ProductArithmetic::weights(const KernelCall &call) const {
  if (!output)
    return hybridWeights(call, operands.weights);
  // The runtime takes the zero points of weights with several scales to be 0.
  if (isa<UniformQuantizedPerAxisType>(elementTypeOf(call.op->getOperand(operands.weights))))
    return call.inputs[operands.weights].convertedTo(DType::Float32);
  return centeredInput(call, operands.weights, DType::Float32);
}

Tensor ProductArithmetic::floatBias(const KernelCall &call) const {
  return output || !call.has(operands.bias) ? Tensor() : floatInput(call, operands.bias);
}

Activation ProductArithmetic::floatActivation(const KernelCall &call) const {
  return output ? Activation::None : activationOf(call.op);
}

/// Replaces float sums, from the first channel of a pixel on, with steps of the result.
void ProductArithmetic::rescale(const KernelCall &call, MutableArrayRef<int32_t> sums) const {
  bool hasNarrowBias =
      call.has(operands.bias) && call.inputs[operands.bias].dtype() == DType::Int32;
  bool isWide = call.inputs[operands.input].dtype() == DType::Int16 && !hasNarrowBias;
  bool roundsOnce = isa<FullyConnectedOp>(call.op);
  withWideVectors(
      [=, bias = biases.data(), factor = factors.data(), multiplier = multipliers.data()] {
        constexpr double reach = 1 << 30;
        int32_t *__restrict sum = sums.data();
        if (roundsOnce)
          for (size_t i = 0; i < sums.size(); ++i) {
            double total = isWide ? std::bit_cast<float>(sum[i]) + static_cast<double>(bias[i])
                                  : plus(narrowSum(sum[i]), static_cast<int32_t>(bias[i]));
            sum[i] =
                static_cast<int32_t>(smaller(larger(std::round(total * factor[i]), -reach), reach));
          }
        else if (isWide)
          for (size_t i = 0; i < sums.size(); ++i)
            sum[i] = static_cast<int32_t>(multiplier[i].timesWide(plus(wideSum(sum[i]), bias[i])));
        else
          for (size_t i = 0; i < sums.size(); ++i)
            sum[i] = multiplier[i](plus(narrowSum(sum[i]), static_cast<int32_t>(bias[i])));
      });
}

void ProductArithmetic::finish(const KernelCall &call, const Tensor &sums) const {
  if (!output)
    return setNumbers(call, sums);
  StepWriter write(call, *output);
  MutableArrayRef<int32_t> values = sums.mutableValues<int32_t>();
  int64_t length = std::ssize(biases);
  forEachRange(ceilDiv(sums.size(), length), length, [&](int64_t begin, int64_t end) {
    for (int64_t start = begin * length; start < end * length; start += length) {
      MutableArrayRef<int32_t> block = values.drop_front(start).take_front(length);
      rescale(call, block);
      write(start, block);
    }
  });
}

} // namespace graphkiln::eval
