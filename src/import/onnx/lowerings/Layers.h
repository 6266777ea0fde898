#pragma once

// Float layers that their quantised forms share. Each reads its attributes from the node.

#include "decompose/nn/Window.h"
#include "import/onnx/Lowering.h"

namespace graphkiln::onnx {

/// Reads `strides`, `dilations`, `pads` and `auto_pad`.
nn::Window windowOf(const Node &node, int64_t spatialRank);
/// Refuses a tensor that is not [batch, channels, spatial...].
int64_t spatialRankOf(Value x);
/// The filter's spatial sizes, checked against `kernel_shape`.
Ints kernelOf(const Node &node, Value x, Value filter);
int64_t groupsOf(const Node &node, StringRef name);

/// `bias` and `addend` may be null.
Value convolve(const Node &node, Builder &b, Value x, Value filter, Value bias);
Value gemm(const Node &node, Builder &b, Value lhs, Value rhs, Value addend);
Value averagePool(const Node &node, Builder &b, Value x);
Value globalAveragePool(Builder &b, Value x);

} // namespace graphkiln::onnx
