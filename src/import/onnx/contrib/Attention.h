#pragma once

// What ONNX Runtime's attention ops share. Heads come first, as in `nn::attend`.

#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {

/// For a key that is not there, or lies ahead. Unlike -inf, it leaves no row without weights.
constexpr float hiddenScore = std::numeric_limits<float>::lowest();

/// With the node's `scale`, of which 0 means the default.
Value scaledScores(const Node &node, Builder &b, Value query, Value keys);
/// Fills the last axis of a mask or bias up with zeros, to that of `scores`.
Value overAllKeys(Builder &b, Value x, Value scores);

} // namespace graphkiln::onnx
