#pragma once

// In ONNX and PyTorch a quantised tensor is plain integers, and each op names its scale. In `lite`
// the scale is part of the type. These move between the two views without changing the integers.

#include "builder/Builder.h"

namespace graphkiln::nn {

/// The operands of an op that quantises or dequantises.
struct LinearScale {
  Value scale;
  /// May be null.
  Value zeroPoint;
  /// For a scale of several elements.
  int64_t axis = 1;
  /// How many neighbours along the axis share a scale, or 0.
  int64_t blockSize = 0;
};

/// Whole bytes for a quantised or 4-bit tensor. Any other value is returned as it is.
Value storedIntegers(Builder &b, Value value);

/// These give `lite.quantize` and `lite.dequantize` where the scale is constant and the runtime has
/// such a type, and arithmetic elsewhere.
Value quantizeLinear(Builder &b, Value real, const LinearScale &linear, DType storage);
Value dequantizeLinear(Builder &b, Value stored, const LinearScale &linear);

} // namespace graphkiln::nn
