// Elementwise functions of one operand.

#include "eval/kernels/Broadcast.h"
#include "eval/kernels/Exponential.h"
#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

/// Runs `function` in whichever of the numeric types it takes.
template <typename Function> void apply(const KernelCall &call, Function function) {
  if (applyFromTable(call, function))
    return;
  Tensor input = numericInput(call, 0);
  Tensor numbers = allocateNumbers(call, input.dtype());
  visitNumeric(call, input.dtype(), [&]<typename T>(T) {
    if constexpr (std::invocable<Function, T>)
      mapElements<T, T, std::same_as<T, float>>(input, numbers, function);
    else
      unsupportedType(call);
  });
  setNumbers(call, numbers);
}

template <auto Function> void unary(const KernelCall &call) { apply(call, Function); }

template <typename T>
concept Real = std::floating_point<T>;

constexpr auto negate = []<typename T>(T x) -> T {
  if constexpr (Real<T>)
    return -x;
  else
    return minus(T{}, x);
};
constexpr auto absolute = [](auto x) { return std::signbit(x) ? negate(x) : x; };
constexpr auto sign = []<typename T>(T x) -> T { return (x > 0 ? 1 : 0) - (x < 0 ? 1 : 0); };
constexpr auto square = [](auto x) { return times(x, x); };
constexpr auto relu = []<typename T>(T x) { return larger(T{}, x); };
template <int Low, int High>
constexpr auto clampTo = []<typename T>(T x) { return smaller(T{High}, larger(T{Low}, x)); };
constexpr auto hardSwish = [](Real auto x) { return x * clampTo<0, 6>(x + 3) / 6; };

void leakyRelu(const KernelCall &call) {
  float alpha = cast<LeakyReluOp>(call.op).getAlpha();
  apply(call, [=](Real auto x) { return x > 0 ? x : x * alpha; });
}

void gelu(const KernelCall &call) {
  using namespace std::numbers;
  if (cast<GeluOp>(call.op).getApproximate())
    apply(call, []<Real T>(T x) {
      T inner = sqrt2_v<T> * inv_sqrtpi_v<T> * (x + static_cast<T>(0.044715) * x * x * x);
      return x * approx::logistic(2 * inner);
    });
  else
    apply(call, []<Real T>(T x) { return x / 2 * approx::erfc(-x / sqrt2_v<T>); });
}

/// Rounds to a grid between `min` and `max`, shifted so that zero lies on it.
void fakeQuant(const KernelCall &call) {
  auto op = cast<FakeQuantOp>(call.op);
  require(op.getNumBits() >= 2 && op.getNumBits() <= 16 && op.getMin() < op.getMax(),
          "FAKE_QUANT needs 2 to 16 bits and a range that is not empty");
  float lowest = op.getNarrowRange() ? 1 : 0;
  float highest = std::ldexp(1.0F, static_cast<int>(op.getNumBits())) - 1;
  float scale = (op.getMax() - op.getMin()) / (highest - lowest);
  float zero = std::round(std::clamp(lowest - op.getMin() / scale, lowest, highest));
  float low = (lowest - zero) * scale, high = (highest - zero) * scale;
  apply(call, [=](std::same_as<float> auto x) {
    return std::round((std::clamp(x, low, high) - low) * (1 / scale)) * scale + low;
  });
}

void bucketize(const KernelCall &call) {
  ArrayRef<float> boundaries = cast<BucketizeOp>(call.op).getBoundaries();
  mapElements<double, int32_t>(
      call.inputs[0].convertedTo(DType::Float64), call.allocate(),
      [&](double x) { return llvm::upper_bound(boundaries, x) - boundaries.begin(); });
}

void logicalNot(const KernelCall &call) {
  mapElements<uint8_t, bool>(call.inputs[0], call.allocate(), std::logical_not());
}

const Kernels unaryKernels = {
    kernelFor<AbsOp>(unary<absolute>),
    kernelFor<NegOp>(unary<negate>),
    kernelFor<SignOp>(unary<sign>),
    kernelFor<SquareOp>(unary<square>),
    kernelFor<ReluOp>(unary<relu>),
    kernelFor<Relu6Op>(unary<clampTo<0, 6>>),
    kernelFor<Relu0To1Op>(unary<clampTo<0, 1>>),
    kernelFor<ReluN1To1Op>(unary<clampTo<-1, 1>>),
    kernelFor<HardSwishOp>(unary<hardSwish>),
    kernelFor<LogisticOp>(unary<[](Real auto x) { return approx::logistic(x); }>),
    kernelFor<EluOp>(unary<[](Real auto x) { return approx::elu(x); }>),
    kernelFor<CeilOp>(unary<[](Real auto x) { return std::ceil(x); }>),
    kernelFor<FloorOp>(unary<[](Real auto x) { return std::floor(x); }>),
    kernelFor<RoundOp>(unary<[](Real auto x) { return std::nearbyint(x); }>),
    kernelFor<CosOp>(unary<[](Real auto x) { return std::cos(x); }>),
    kernelFor<SinOp>(unary<[](Real auto x) { return std::sin(x); }>),
    kernelFor<ExpOp>(unary<[](Real auto x) { return approx::exp(x); }>),
    kernelFor<LogOp>(unary<[](Real auto x) { return std::log(x); }>),
    kernelFor<SqrtOp>(unary<[](Real auto x) { return std::sqrt(x); }>),
    kernelFor<RsqrtOp>(unary<[](Real auto x) { return 1 / std::sqrt(x); }>),
    kernelFor<TanhOp>(unary<[](Real auto x) { return approx::tanh(x); }>),
    kernelFor<LeakyReluOp>(leakyRelu),
    kernelFor<GeluOp>(gelu),
    kernelFor<FakeQuantOp>(fakeQuant),
    kernelFor<BucketizeOp>(bucketize),
    kernelFor<LogicalNotOp>(logicalNot),
};

} // namespace
} // namespace graphkiln::eval
