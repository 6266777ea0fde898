// The only file that knows XNNPACK.

#include "eval/kernels/Convolver.h"

#ifdef GRAPHKILN_HAS_XNNPACK

#include "eval/kernels/RealValues.h"
#include "support/Parallel.h"

#include <xnnpack.h>

namespace graphkiln::eval {
namespace {

/// Multiply-accumulates below which waking other threads does not pay.
constexpr int64_t threadedWork = 200'000;

pthreadpool_t threadPool() {
  unsigned threads = availableThreads();
  if (threads == 1)
    return nullptr;
  thread_local std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool(
      nullptr, pthreadpool_destroy);
  if (!pool || pthreadpool_get_threads_count(pool.get()) != threads)
    pool.reset(pthreadpool_create(threads));
  return pool.get();
}

class XnnpackConvolver : public Convolver {
public:
  XnnpackConvolver(xnn_operator_t op, int64_t workPerOutput)
      : op(op, xnn_delete_operator), workPerOutput(workPerOutput) {}

  void run(const Tensor &input, const Tensor &output) override {
    if (output.size() == 0)
      return;
    // XNNPACK reads a little past the end, which a mapped file may not allow.
    Bytes pixels = input.bytes().isMapped() ? Bytes::copyOf(input.bytes().str()) : input.bytes();
    pthreadpool_t pool = output.size() >= threadedWork / workPerOutput ? threadPool() : nullptr;
    xnn_status status = xnn_setup_convolution2d_nhwc_f32(
        op.get(), input.dim(0), input.dim(1), input.dim(2),
        reinterpret_cast<const float *>(pixels.data()), output.mutableValues<float>().data(), pool);
    require(status == xnn_status_success && xnn_run_operator(op.get(), pool) == xnn_status_success,
            "XNNPACK cannot convolve an input of shape ", input.shape());
  }

private:
  std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)> op;
  int64_t workPerOutput;
};

/// It shares XNNPACK's threads, which would otherwise spin while it runs.
class PointwiseConvolver : public Convolver {
public:
  PointwiseConvolver(const KernelCall &call, const ConvolutionSpec &spec) : product(call, spec) {}

  void run(const Tensor &input, const Tensor &output) override {
    if (output.size() == 0)
      return;
    int64_t rows = output.size() / output.dim(3);
    auto runPart = [&](size_t part) {
      product.runPart(static_cast<int64_t>(part), rows, input.values<float>().data(),
                      output.mutableValues<float>().data());
    };
    pthreadpool_parallelize_1d(
        output.size() >= threadedWork / input.dim(3) ? threadPool() : nullptr,
        [](void *body, size_t part) { (*static_cast<decltype(runPart) *>(body))(part); }, &runPart,
        product.partsFor(rows), PTHREADPOOL_FLAG_DISABLE_DENORMALS);
  }

private:
  PointwiseProduct product;
};

bool isModest(const WindowAxis &axis) {
  constexpr int64_t limit = 1 << 15;
  return std::max({axis.taps, axis.stride, axis.dilation}) < limit;
}

/// XNNPACK's depthwise kernels end at 25 taps. It runs wider ones many times slower than plain
/// loops.
bool isWideDepthwise(const ConvolutionSpec &spec) {
  constexpr int64_t mostTaps = 25;
  return spec.filter.dim(0) == spec.groups && spec.filter.dim(3) == 1 &&
         spec.y.taps * spec.x.taps > mostTaps;
}

} // namespace

std::unique_ptr<Convolver> makeXnnpackConvolver(const KernelCall &call,
                                                const ConvolutionSpec &spec) {
  static const bool isReady = xnn_initialize(nullptr) == xnn_status_success;
  const auto &[filter, bias, y, x, groups, activation] = spec;
  if (!isReady || filter.size() == 0 || !isModest(y) || !isModest(x) || isWideDepthwise(spec))
    return nullptr;
  if (PointwiseProduct::suits(spec))
    return std::make_unique<PointwiseConvolver>(call, spec);
  auto [low, high] = clampRange(activation);
  int64_t outputs = filter.dim(0), inputs = filter.dim(3);
  xnn_operator_t op = nullptr;
  xnn_status status = xnn_create_convolution2d_nhwc_f32(
      y.before, x.after, y.after, x.before, y.taps, x.taps, y.stride, x.stride, y.dilation,
      x.dilation, groups, inputs, outputs / groups, inputs * groups, outputs,
      filter.values<float>().data(), bias ? bias.values<float>().data() : nullptr, low, high, 0,
      &op);
  if (status != xnn_status_success)
    return nullptr;
  return std::make_unique<XnnpackConvolver>(op, filter.size() / outputs);
}

} // namespace graphkiln::eval

#else

std::unique_ptr<graphkiln::eval::Convolver>
graphkiln::eval::makeXnnpackConvolver(const KernelCall &call, const ConvolutionSpec &spec) {
  return nullptr;
}

#endif
