#include "eval/kernels/Convolver.h"

#include "eval/kernels/RealValues.h"
#include "eval/kernels/Vectorize.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {
namespace {

class PortableConvolver : public Convolver {
public:
  explicit PortableConvolver(const ConvolutionSpec &spec)
      : spec(spec), weights(transposed(spec.filter, {1, 2, 3, 0})), groupInputs(spec.filter.dim(3)),
        groupOutputs(spec.filter.dim(0) / spec.groups) {}

  void run(const Tensor &input, const Tensor &output) override {
    if (output.size() == 0)
      return;
    int64_t height = output.dim(1), width = output.dim(2), channels = output.dim(3);
    MutableArrayRef<float> out = output.mutableValues<float>();
    forEachRange(output.size() / channels, weights.size() / 8, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        computePixel(input, i / width / height, i / width % height, i % width,
                     out.slice(i * channels, channels));
    });
  }

private:
  void computePixel(const Tensor &input, int64_t image, int64_t y, int64_t x,
                    MutableArrayRef<float> sums) const {
    int64_t height = input.dim(1), width = input.dim(2), depth = input.dim(3);
    int64_t tapSize = weights.dim(2) * weights.dim(3);
    ArrayRef<float> pixels = input.values<float>();
    const float *taps = weights.values<float>().data();
    llvm::fill(sums, 0.0F);
    for (int64_t down = 0; down < spec.y.taps; ++down)
      for (int64_t across = 0; across < spec.x.taps; ++across) {
        int64_t row = spec.y.at(y, down), column = spec.x.at(x, across);
        if (row >= 0 && row < height && column >= 0 && column < width)
          addTap(pixels.slice(((image * height + row) * width + column) * depth, depth),
                 taps + (down * spec.x.taps + across) * tapSize, sums);
      }
    if (spec.bias)
      std::ranges::transform(sums, spec.bias.values<float>(), sums.begin(), plus);
    activate(sums, spec.activation);
  }

  void addTap(ArrayRef<float> pixel, const float *tap, MutableArrayRef<float> sums) const {
    size_t groups = spec.groups, inputs = groupInputs, outputs = groupOutputs;
    withWideVectors([=] {
      float *__restrict out = sums.data();
      if (inputs == 1 && outputs == 1) {
        for (size_t channel = 0; channel < groups; ++channel)
          out[channel] += pixel[channel] * tap[channel];
        return;
      }
      for (size_t i = 0; i < inputs; ++i)
        for (size_t group = 0; group < groups; ++group) {
          float value = pixel[group * inputs + i];
          for (size_t channel = group * outputs; channel < (group + 1) * outputs; ++channel)
            out[channel] += value * tap[i * sums.size() + channel];
        }
    });
  }

  ConvolutionSpec spec;
  /// `[height, width, in / groups, out]`.
  Tensor weights;
  size_t groupInputs, groupOutputs;
};

} // namespace

WindowAxis::WindowAxis(Operation *op, StringRef suffix, int64_t imageSize, int64_t taps)
    : taps(taps), stride(lite::intOption(op, text("stride_", suffix))) {
  if (std::string name = text("dilation_", suffix); op->hasAttr(name))
    dilation = lite::intOption(op, name);
  require(stride > 0 && dilation > 0, "strides and dilations must be positive");
  if (static_cast<lite::Padding>(lite::intOption(op, "padding")) == lite::Padding::Valid)
    return;
  int64_t covered = (ceilDiv(imageSize, stride) - 1) * stride + checkedMul(taps - 1, dilation) + 1;
  int64_t total = std::max<int64_t>(covered - imageSize, 0);
  before = total / 2;
  after = total - before;
}

std::unique_ptr<Convolver> makeConvolver(const KernelCall &call, const ConvolutionSpec &spec) {
  if (call.cache)
    if (std::unique_ptr<Convolver> fast = makeXnnpackConvolver(call, spec))
      return fast;
  return std::make_unique<PortableConvolver>(spec);
}

} // namespace graphkiln::eval
