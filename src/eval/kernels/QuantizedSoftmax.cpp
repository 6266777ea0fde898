#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/FixedPointMath.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

/// How far each element of a line lies below the largest, to be replaced by its stored result.
using StepLine = MutableArrayRef<int32_t>;

void forEachStepLine(const KernelCall &call, function_ref<void(StepLine)> body) {
  Tensor steps = centeredInput(call, 0);
  int64_t length = steps.dim(-1);
  for (int64_t start = 0; start < steps.size(); start += length) {
    StepLine line = steps.mutableValues<int32_t>().slice(start, length);
    int32_t peak = *llvm::max_element(line);
    for (int32_t &value : line)
      value -= peak;
    body(line);
  }
  setStored(call, steps);
}

double inputStep(const KernelCall &call) {
  float beta = cast<lite::SoftmaxOp>(call.op).getBeta();
  if (!(beta > 0))
    unsupported("a quantised softmax needs a positive beta");
  return static_cast<double>(beta) * Affine(call.op->getOperand(0)).scale;
}

constexpr FixedPointMath math32(32);

/// The exponentials of 0 to 255 steps below the peak.
std::array<int32_t, 256> byteExponentials(double step) {
  constexpr int integerBits = 5;
  Multiplier scale(std::min(std::ldexp(step, 31 - integerBits), std::ldexp(1.0, 31) - 1));
  int64_t reach = int64_t{31} << (31 - integerBits) >> std::max(scale.exponent, 0);
  std::array<int32_t, 256> table = {};
  for (int32_t below = 0; below < 256 && below <= reach; ++below)
    table[below] = static_cast<int32_t>(math32.exp(scale(-below), integerBits));
  return table;
}

void byteSoftmax(const KernelCall &call) {
  constexpr int sumBits = 12;
  auto exponentials = call.prepared({}, {}, [&] { return byteExponentials(inputStep(call)); });
  Affine output(call.op->getResult(0));
  int outputBits = bitWidth(lite::dtypeOf(call.op->getResult(0)));
  forEachStepLine(call, [&](StepLine line) {
    uint64_t sum = 0;
    for (int32_t &value : line) {
      value = (*exponentials)[-value];
      sum += roundingShift(value, sumBits);
    }
    int width = std::bit_width(sum);
    auto excess = static_cast<int64_t>(sum << (64 - width) << 1U >> 33U);
    auto reciprocal = static_cast<int32_t>(math32.reciprocalOfOnePlus(excess));
    int shift = width + sumBits - 1 - outputBits;
    for (int32_t &value : line) {
      int32_t steps = shift > 31 ? 0 : roundingShift(highProduct(reciprocal, value), shift);
      value = std::min(output.lowest + steps, output.highest);
    }
  });
}

void wordSoftmax(const KernelCall &call) {
  constexpr double unit = 1.0 / 65535;
  static const PiecewiseTable exponential(10 * unit, 32767, 2 * unit,
                                          [](double x) { return std::exp(x); });
  static const PiecewiseTable reciprocal(unit, -32768, 2 * unit,
                                         [](double x) { return 1 / (1 + x); });
  Multiplier scale(inputStep(call) / (10 * unit));
  forEachStepLine(call, [&](StepLine line) {
    uint64_t sum = 0;
    for (int32_t &value : line) {
      value = exponential(int64_t{scale(value)} + 32767);
      sum += value;
    }
    int width = std::bit_width(sum);
    auto mantissa = static_cast<int64_t>(((sum << (64 - width) >> 33U) + (1U << 13U)) >> 14U);
    int64_t factor = reciprocal(mantissa - (3 << 15));
    for (int32_t &value : line)
      value = static_cast<int32_t>(
          std::min<int64_t>((value * factor + (int64_t{1} << (width - 2))) >> (width - 1), 32767));
  });
}

void quantizedSoftmax(const KernelCall &call) {
  DType type = call.inputs[0].dtype();
  if (elementSize(lite::dtypeOf(call.op->getResult(0))) > 2)
    unsupportedType(call);
  if (elementSize(type) == 1)
    byteSoftmax(call);
  else if (type == DType::Int16)
    wordSoftmax(call);
  else
    unsupportedType(call);
}

const Kernels quantizedSoftmaxKernels = {quantizedKernelFor<lite::SoftmaxOp>(quantizedSoftmax)};

} // namespace
} // namespace graphkiln::eval
