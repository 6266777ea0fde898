#pragma once

#include "eval/kernels/Convolver.h"

namespace graphkiln::eval {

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
