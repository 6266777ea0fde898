#pragma once

#include "eval/Kernel.h"

namespace graphkiln::eval {

/// How a window moves along one axis of an image.
struct WindowAxis {
  WindowAxis() = default;
  /// From the padding of `op`, and its stride and dilation whose names end in `suffix`.
  WindowAxis(Operation *op, StringRef suffix, int64_t imageSize, int64_t taps);

  /// Where a tap of the window at `position` lies in the image; maybe outside.
  int64_t at(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - before;
  }

  int64_t taps = 1, stride = 1, dilation = 1;
  /// Padding.
  int64_t before = 0, after = 0;
};

/// A float32 convolution of NHWC images. A matrix product is one with a single tap.
struct ConvolutionSpec {
  /// `[out, height, width, in / groups]`.
  Tensor filter;
  /// May be absent.
  Tensor bias;
  WindowAxis y, x;
  int64_t groups = 1;
  lite::Activation activation = lite::Activation::None;
};

class Convolver {
public:
  virtual ~Convolver() = default;
  virtual void run(const Tensor &input, const Tensor &output) = 0;
};

/// Folding gets the portable loops, which give the same bits on every processor.
std::unique_ptr<Convolver> makeConvolver(const KernelCall &call, const ConvolutionSpec &spec);
/// Null where the build lacks XNNPACK, or XNNPACK declines.
std::unique_ptr<Convolver> makeXnnpackConvolver(const KernelCall &call,
                                                const ConvolutionSpec &spec);

/// A matrix as an image with one pixel for each row, or as a filter with one tap.
inline Tensor asPixels(const Tensor &tensor) {
  return tensor.reshaped({product(tensor.shape().drop_back()), 1, 1, tensor.dim(-1)});
}

/// A 1x1 convolution on AVX-512. The kernel of Debian's XNNPACK is one register wide there, and
/// spends its time loading. This one is two wide, and adds in the same order.
class PointwiseProduct {
public:
  static bool suits(const ConvolutionSpec &spec);
  PointwiseProduct(const KernelCall &call, const ConvolutionSpec &spec);

  /// The product for `rows` pixels has this many parts, which may run side by side.
  int64_t partsFor(int64_t rows) const;
  void runPart(int64_t part, int64_t rows, const float *input, float *output) const;

private:
  int64_t depth;
  int64_t channels;
  std::pair<float, float> bounds;
  /// For each panel of channels: their biases, then their weights for each input in turn.
  Bytes panels;
};

} // namespace graphkiln::eval
