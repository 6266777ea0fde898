#pragma once

// Convolutions with their padding spelled out, and filters made of the taps of others.

#include "runtime/speed/Tuner.h"

namespace graphkiln::runtime {

/// How a window moves along one axis.
struct Sweep {
  int64_t taps = 1, stride = 1, dilation = 1;
  /// Zeros around the input. A negative amount cuts it.
  int64_t before = 0, after = 0;

  int64_t span() const { return (taps - 1) * dilation + 1; }
  int64_t outputs(int64_t size) const { return (size + before + after - span()) / stride + 1; }
};
/// Along the height and the width.
using Sweeps = std::array<Sweep, 2>;

struct Convolution {
  Value input, filter;
  /// Null if there is none.
  Value bias;
  Sweeps sweeps;
  lite::Activation activation;
  /// A PAD that only the op reads, and that `sweeps` stands for; or null.
  Operation *padding = nullptr;
};

/// A CONV_2D or DEPTHWISE_CONV_2D that XNNPACK takes, whose channels and padding are fixed.
std::optional<Convolution> matchConvolution(Operation *op);

/// Builds `convolution`, which is depthwise if asked. A null bias is zeros, for floats only.
Value buildConvolution(Draft &b, const Convolution &convolution, bool isDepthwise,
                       Type resultElement = {});

/// Whether `pickRows` takes it: a constant, or the dequantisation of one, in which 0 is stored as
/// 0.
bool hasPlainRows(Value weights);
/// Weights of `shape`, stored as `weights` are. Each row along the last axis is the one that
/// `sources` numbers, or zeros for -1. The channels' scales are repeated to fill the new axis.
Value pickRows(Draft &b, Value weights, ArrayRef<int64_t> shape, Ints sources);

} // namespace graphkiln::runtime
