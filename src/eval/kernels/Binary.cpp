// Elementwise kernels of two operands.

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

void applyActivation(const KernelCall &call, const Tensor &numbers) {
  Activation activation = activationOf(call.op);
  if (activation == Activation::None)
    return;
  auto [low, high] = clampRange(activation);
  if (numbers.dtype() == DType::Float32)
    return activate(numbers.mutableValues<float>(), activation);
  visitNumeric(call, numbers.dtype(), [&]<typename T>(T) {
    for (T &value : numbers.mutableValues<T>())
      if (static_cast<double>(value) < low || static_cast<double>(value) > high)
        value = static_cast<T>(value < 0 ? low : high);
  });
}

/// Runs `Combine` in whichever of the numeric types it takes.
template <auto Combine, bool TakesComplex = false> void arithmetic(const KernelCall &call) {
  requireSameType(call.inputs[0], call.inputs[1]);
  Tensor lhs = numericInput(call, 0), rhs = numericInput(call, 1);
  requireSameType(lhs, rhs);
  Tensor numbers = allocateNumbers(call, lhs.dtype());
  auto run = [&]<typename T>(T) {
    if constexpr (std::invocable<decltype(Combine), T, T>)
      combineElements<T, T>(lhs, rhs, numbers, Combine);
    else
      unsupportedType(call);
  };
  if (!TakesComplex || lhs.dtype() != DType::Complex64)
    visitNumeric(call, lhs.dtype(), run);
  else if constexpr (TakesComplex)
    run(std::complex<float>());
  applyActivation(call, numbers);
  setNumbers(call, numbers);
}

constexpr auto divide = []<typename T>(T a, T b) -> T {
  if constexpr (std::integral<T>) {
    require(b != 0, "an integer is divided by zero");
    if (b == -1)
      return minus(T{}, a);
  }
  return a / b;
};

constexpr auto floorMod = []<typename T>(T a, T b) -> T {
  T rest = 0;
  if constexpr (std::integral<T>)
    rest = minus(a, times(divide(a, b), b));
  else
    rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
};

constexpr auto floorDiv = []<typename T>(T a, T b) -> T {
  if constexpr (std::integral<T>)
    return divide(minus(a, floorMod(a, b)), b);
  else
    return static_cast<T>(std::floor(static_cast<double>(a) / b));
};

constexpr auto power = []<typename T>(T base, T exponent) -> T {
  if constexpr (std::integral<T>) {
    require(exponent >= 0, "an integer is raised to a negative power");
    T result = 1;
    for (; exponent != 0; exponent /= 2, base = times(base, base))
      if (exponent % 2 != 0)
        result = times(result, base);
    return result;
  } else {
    return std::pow(base, exponent);
  }
};

constexpr auto squaredDifference = [](auto a, auto b) { return times(minus(a, b), minus(a, b)); };
constexpr auto prelu = [](auto x, auto alpha) { return x >= 0 ? x : times(x, alpha); };
constexpr auto arcTangent = []<std::floating_point T>(T y, T x) { return std::atan2(y, x); };
constexpr auto bitwiseXor = []<std::integral T>(T a, T b) { return a ^ b; };
constexpr auto rightShift = []<std::integral T>(T a, T b) { return a >> std::clamp<T>(b, 0, 63); };

void addN(const KernelCall &call) {
  Tensor sum = numericInput(call, 0);
  for (unsigned i = 1; i < call.inputs.size(); ++i) {
    Tensor term = numericInput(call, i);
    requireSameType(sum, term);
    Tensor next = allocateNumbers(call, sum.dtype());
    visitNumeric(call, sum.dtype(),
                 [&]<typename T>(T) { combineElements<T, T>(sum, term, next, plus); });
    sum = next;
  }
  setNumbers(call, sum);
}

template <typename Compare> void logical(const KernelCall &call) {
  if (call.inputs[0].dtype() != DType::Bool)
    unsupportedType(call);
  combineElements<uint8_t, bool>(call.inputs[0], call.inputs[1], call.allocate(), Compare());
}

/// The runtime rounds quantised bytes to multiples of 1/256 before it compares them.
Tensor comparedInput(const KernelCall &call, unsigned operand) {
  Value value = call.op->getOperand(operand);
  if (!isQuantized(value) || elementSize(dtypeOf(value)) != 1)
    return numericInput(call, operand);
  Tensor steps = centeredInput(call, operand);
  Multiplier scale(Affine(value).scale);
  for (int32_t &step : steps.mutableValues<int32_t>())
    step = scale(step * 256);
  return steps.convertedTo(DType::Int64);
}

template <typename Compare> void comparison(const KernelCall &call) {
  requireSameType(call.inputs[0], call.inputs[1]);
  if (call.inputs[0].dtype() == DType::String)
    return combineElements<StringRef, bool>(call.inputs[0], call.inputs[1], call.allocate(),
                                            Compare());
  Tensor lhs = comparedInput(call, 0), rhs = comparedInput(call, 1);
  requireSameType(lhs, rhs);
  visitNumeric(call, lhs.dtype(), [&]<typename T>(T) {
    combineElements<T, bool>(lhs, rhs, call.allocate(), Compare());
  });
}

const Kernels binaryKernels = {
    kernelFor<AddOp>(arithmetic<plus, true>),
    kernelFor<SubOp>(arithmetic<minus, true>),
    kernelFor<MulOp>(arithmetic<times, true>),
    kernelFor<DivOp>(arithmetic<divide, true>),
    kernelFor<MaximumOp>(arithmetic<larger>),
    kernelFor<MinimumOp>(arithmetic<smaller>),
    kernelFor<FloorDivOp>(arithmetic<floorDiv>),
    kernelFor<FloorModOp>(arithmetic<floorMod>),
    kernelFor<PowOp>(arithmetic<power>),
    kernelFor<PreluOp>(arithmetic<prelu>),
    kernelFor<SquaredDifferenceOp>(arithmetic<squaredDifference>),
    kernelFor<Atan2Op>(arithmetic<arcTangent>),
    kernelFor<BitwiseXorOp>(arithmetic<bitwiseXor>),
    kernelFor<RightShiftOp>(arithmetic<rightShift>),
    kernelFor<AddNOp>(addN),
    kernelFor<LogicalAndOp>(logical<std::logical_and<>>),
    kernelFor<LogicalOrOp>(logical<std::logical_or<>>),
    kernelFor<EqualOp>(comparison<std::equal_to<>>),
    kernelFor<NotEqualOp>(comparison<std::not_equal_to<>>),
    kernelFor<LessOp>(comparison<std::less<>>),
    kernelFor<LessEqualOp>(comparison<std::less_equal<>>),
    kernelFor<GreaterOp>(comparison<std::greater<>>),
    kernelFor<GreaterEqualOp>(comparison<std::greater_equal<>>),
};

} // namespace
} // namespace graphkiln::eval
