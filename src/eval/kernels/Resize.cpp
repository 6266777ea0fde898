#include "eval/kernels/RealValues.h"

namespace graphkiln::eval {
namespace {

using namespace lite;

/// One axis of a resize.
struct Stretch {
  Stretch(const KernelCall &call, int64_t axis)
      : from(call.inputs[0].dim(axis)), to(call.shapes[0][axis].size()),
        alignsCorners(intOption(call.op, "align_corners") != 0),
        halfPixel(intOption(call.op, "half_pixel_centers") != 0) {}

  /// The input's length and the output's that correspond.
  std::pair<int64_t, int64_t> spans() const {
    return alignsCorners && to > 1 ? std::pair(from - 1, to - 1) : std::pair(from, to);
  }
  /// Where the centre of an output pixel lies, measured from the input's edge.
  float source(int64_t index) const {
    float scale = static_cast<float>(spans().first) / static_cast<float>(spans().second);
    return (static_cast<float>(index) + (halfPixel ? 0.5F : 0)) * scale;
  }
  int64_t clamped(int64_t index) const { return std::clamp<int64_t>(index, 0, from - 1); }

  int64_t from, to;
  bool alignsCorners, halfPixel;
};

void resizeNearest(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  Tensor &output = call.allocate();
  requireSameType(input, output);
  auto nearest = [](const Stretch &axis, int64_t index) {
    float source = axis.source(index);
    return axis.clamped(std::lround(axis.alignsCorners ? source : std::floor(source)));
  };
  Stretch down(call, 1), across(call, 2);
  size_t pixelBytes = input.dim(3) * elementSize(input.dtype());
  char *out = output.bytes().mutableData();
  for (int64_t y = 0; y < output.dim(0) * down.to; ++y) {
    int64_t row = y / down.to * down.from + nearest(down, y % down.to);
    for (int64_t x = 0; x < across.to; ++x)
      out =
          std::copy_n(input.bytes().data() + (row * across.from + nearest(across, x)) * pixelBytes,
                      pixelBytes, out);
  }
}

/// Two neighbours, and how far from the first to the second a point lies.
struct Blend {
  int64_t low, high;
  float weight;
};

Blend realBlend(const Stretch &axis, int64_t index) {
  float source = axis.source(index) - (axis.halfPixel ? 0.5F : 0);
  int64_t low = axis.clamped(std::lround(std::floor(source)));
  return {low, axis.clamped(std::lround(std::ceil(source))), source - static_cast<float>(low)};
}

/// The kernels for signed integers measure positions in 1024ths of a pixel.
Blend fixedPointBlend(const Stretch &axis, int64_t index) {
  constexpr int64_t one = 1024;
  auto [from, to] = axis.spans();
  int64_t scale = (one * from + to / 2) / to;
  int64_t source = index * scale + (axis.halfPixel ? scale / 2 - one / 2 : 0);
  int64_t low = axis.clamped(source / one);
  return {low, axis.clamped((source + one - 1) / one),
          static_cast<float>(source - low * one) / one};
}

template <typename T, typename Finish>
Tensor interpolate(const KernelCall &call, const Tensor &input,
                   Blend (*blendAt)(const Stretch &, int64_t), Finish finish) {
  Tensor output = allocateNumbers(call, input.dtype());
  Stretch down(call, 1), across(call, 2);
  int64_t channels = input.dim(3);
  const T *in = input.values<T>().data();
  T *out = output.mutableValues<T>().data();
  for (int64_t row = 0; row < output.dim(0) * down.to; ++row) {
    Blend y = blendAt(down, row % down.to);
    auto pixel = [&](int64_t line, int64_t column) {
      return in + ((row / down.to * down.from + line) * across.from + column) * channels;
    };
    for (int64_t column = 0; column < across.to; ++column) {
      Blend x = blendAt(across, column);
      const T *a = pixel(y.low, x.low), *b = pixel(y.high, x.low);
      const T *c = pixel(y.low, x.high), *d = pixel(y.high, x.high);
      T v = y.weight, u = x.weight;
      for (int64_t i = 0; i < channels; ++i)
        *out++ = finish(a[i] * (1 - v) * (1 - u) + b[i] * v * (1 - u) + c[i] * (1 - v) * u +
                        d[i] * v * u);
    }
  }
  return output;
}

void resizeBilinear(const KernelCall &call) {
  const Tensor &input = call.inputs[0];
  if (!isInteger(input.dtype()))
    return setNumbers(call,
                      interpolate<float>(call, floatInput(call, 0), realBlend, std::identity()));
  Tensor stored =
      input.dtype() == DType::UInt8
          ? interpolate<float>(call, input.convertedTo(DType::Float32), realBlend,
                               [](float value) { return value + 0.5F; })
          : interpolate<double>(call, input.convertedTo(DType::Float64), fixedPointBlend,
                                [](double value) { return std::round(value); });
  call.outputs[0] = stored.convertedTo(input.dtype());
}

const Kernels resizeKernels = {
    kernelFor<ResizeNearestNeighborOp>(resizeNearest),
    kernelFor<ResizeBilinearOp>(resizeBilinear),
};

} // namespace
} // namespace graphkiln::eval
