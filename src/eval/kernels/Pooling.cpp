#include "eval/kernels/Convolver.h"
#include "eval/kernels/FixedPoint.h"
#include "eval/kernels/RealValues.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

/// The part of a window that lies inside the image.
std::pair<int64_t, int64_t> inside(const WindowAxis &window, int64_t position, int64_t size) {
  return {std::max<int64_t>(window.at(position, 0), 0),
          std::min(window.at(position, window.taps), size)};
}

/// Folds each window from `start` with `combine(total, element)`, then `finish(total, count)`.
template <typename T, typename Combine, typename Finish>
Tensor pool(const KernelCall &call, const Tensor &input, T start, Combine combine, Finish finish) {
  Tensor output = allocateNumbers(call, input.dtype());
  int64_t height = input.dim(1), width = input.dim(2), channels = input.dim(3);
  int64_t rows = output.dim(1), columns = output.dim(2);
  WindowAxis down(call.op, "h", height, intOption(call.op, "filter_height"));
  WindowAxis across(call.op, "w", width, intOption(call.op, "filter_width"));
  const T *in = input.values<T>().data();
  MutableArrayRef<T> out = output.mutableValues<T>();
  forEachRange(output.size() / channels, channels, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const T *image = in + i / columns / rows * height * width * channels;
      auto [top, bottom] = inside(down, i / columns % rows, height);
      auto [left, right] = inside(across, i % columns, width);
      MutableArrayRef<T> totals = out.slice(i * channels, channels);
      llvm::fill(totals, start);
      for (int64_t y = top; y < bottom; ++y)
        for (int64_t x = left; x < right; ++x)
          std::transform(totals.begin(), totals.end(), image + (y * width + x) * channels,
                         totals.begin(), combine);
      auto count = static_cast<T>((bottom - top) * (right - left));
      for (T &total : totals)
        total = finish(total, count);
    }
  });
  return output;
}

template <typename Combine, typename Finish>
void floatPool(const KernelCall &call, float start, Combine combine, Finish finish) {
  Tensor output = pool(call, floatInput(call, 0), start, combine, finish);
  activate(output.mutableValues<float>(), activationOf(call.op));
  setNumbers(call, output);
}

void averagePool(const KernelCall &call) { floatPool(call, 0, plus, std::divides()); }

void maxPool(const KernelCall &call) {
  floatPool(
      call, std::numeric_limits<float>::lowest(),
      [](float best, float x) { return larger(x, best); }, [](float best, float) { return best; });
}

void l2Pool(const KernelCall &call) {
  floatPool(
      call, 0, [](float sum, float x) { return sum + x * x; },
      [](float sum, float count) { return std::sqrt(sum / count); });
}

// The quantised kernels work on the stored integers, whatever the scales.

void quantizedAveragePool(const KernelCall &call) {
  Affine output(call.op->getResult(0), activationOf(call.op));
  auto average = [&](int64_t exact, int64_t count) {
    int64_t sum = static_cast<int32_t>(exact);
    return output.store((sum + (sum > 0 ? count : -count) / 2) / count - output.zeroPoint);
  };
  setStored(call, pool<int64_t>(call, call.inputs[0].convertedTo(DType::Int64), 0, plus, average)
                      .convertedTo(DType::Int32));
}

void quantizedMaxPool(const KernelCall &call) {
  Affine output(call.op->getResult(0), activationOf(call.op));
  setStored(call, pool(call, call.inputs[0].convertedTo(DType::Int32), output.lowest, larger,
                       [&](int32_t best, int32_t) { return std::min(best, output.highest); }));
}

const Kernels poolingKernels = {
    kernelFor<AveragePool2DOp>(averagePool),
    kernelFor<MaxPool2DOp>(maxPool),
    kernelFor<L2Pool2DOp>(l2Pool),
    quantizedKernelFor<AveragePool2DOp>(quantizedAveragePool),
    quantizedKernelFor<MaxPool2DOp>(quantizedMaxPool),
};

} // namespace
} // namespace graphkiln::eval
