// Kernels that normalise along the last axis.

#include "eval/kernels/Exponential.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/Vectorize.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;
using Line = ArrayRef<float>;
using OutputLine = MutableArrayRef<float>;

void forEachLine(const KernelCall &call, function_ref<void(Line in, OutputLine out)> body) {
  Tensor input = floatInput(call, 0);
  Tensor output = allocateNumbers(call, DType::Float32);
  int64_t length = input.dim(-1);
  forEachRange(input.size() / length, length, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      body(input.values<float>().slice(i * length, length),
           output.mutableValues<float>().slice(i * length, length));
  });
  setNumbers(call, output);
}

/// Sets `out` to `exp(beta * (in - peak))`, and returns the sum.
float exponentials(Line in, OutputLine out, float peak, float beta) {
  withWideVectors([=] {
    for (size_t i = 0; i < in.size(); ++i)
      out[i] = approx::exp((in[i] - peak) * beta);
  });
  return static_cast<float>(foldInLanes<double, float>(out, 0, plus));
}

float peakOf(Line values) { return foldInLanes(values, values.front(), larger); }

void softmax(const KernelCall &call) {
  float beta = cast<SoftmaxOp>(call.op).getBeta();
  forEachLine(call, [&](Line in, OutputLine out) {
    float sum = exponentials(in, out, peakOf(in), beta);
    for (float &value : out)
      value /= sum;
  });
}

void logSoftmax(const KernelCall &call) {
  forEachLine(call, [](Line in, OutputLine out) {
    float peak = peakOf(in);
    float logSum = std::log(exponentials(in, out, peak, 1));
    llvm::transform(in, out.begin(), [=](float x) { return x - peak - logSum; });
  });
}

float sumOfSquares(Line values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0F);
}

void l2Normalization(const KernelCall &call) {
  if (activationOf(call.op) != Activation::None)
    unsupported("L2_NORMALIZATION cannot have a fused activation");
  constexpr float smallestNorm = 1e-6F;
  forEachLine(call, [&](Line in, OutputLine out) {
    float norm = larger(smallestNorm, std::sqrt(sumOfSquares(in)));
    llvm::transform(in, out.begin(), [=](float x) { return x / norm; });
  });
}

void localResponseNormalization(const KernelCall &call) {
  auto op = cast<LocalResponseNormalizationOp>(call.op);
  require(op.getRadius() >= 0, "the radius is negative");
  size_t radius = op.getRadius();
  float bias = op.getBias(), alpha = op.getAlpha(), beta = op.getBeta();
  forEachLine(call, [&](Line in, OutputLine out) {
    for (size_t i = 0; i < in.size(); ++i) {
      Line near = in.take_front(i + radius + 1).drop_front(i - std::min(i, radius));
      out[i] = in[i] * std::pow(bias + alpha * sumOfSquares(near), -beta);
    }
  });
}

const Kernels normalizationKernels = {
    kernelFor<SoftmaxOp>(softmax),
    kernelFor<LogSoftmaxOp>(logSoftmax),
    kernelFor<L2NormalizationOp>(l2Normalization),
    kernelFor<LocalResponseNormalizationOp>(localResponseNormalization),
};

} // namespace
} // namespace graphkiln::eval
