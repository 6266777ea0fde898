#pragma once

// Weights with a scale for each block, which stay packed in the file.

#include "decompose/nn/LinearScale.h"

namespace graphkiln::packed {

/// On the module: its source rounds the inputs of layers with integer weights to 8 bits as it runs,
/// so hybrid kernels may stand for them.
constexpr llvm::StringLiteral dynamicRangesAttr = "lite.dynamic_ranges";

/// Fewer weights are stored as floats, and computed with exactly.
constexpr int64_t fewestWeights = 1024;

/// `(integers - zeroPoints) * scales`, which broadcast. `integers` has 4 or 8 bits, and the others
/// are float32; `zeroPoints` may be null.
Value dequantizeBlocks(Builder &b, const Tensor &integers, Value scales, Value zeroPoints);

/// As `nn::dequantizeLinear`, but it keeps weights packed that are in blocks, or are a matrix of
/// 4 bits.
Value dequantizeWeights(Builder &b, Value stored, const nn::LinearScale &linear);

/// As `dequantizeBlocks` for uint4 [rows, blocks, size] and constants of [rows, blocks, 1], as the
/// matrix that a hybrid kernel takes. Its scales are rounded to float16. Null if no kernel would
/// take it.
Value hybridBlocks(Builder &b, const Tensor &integers, const Tensor &scales,
                   const Tensor &zeroPoints);

} // namespace graphkiln::packed
