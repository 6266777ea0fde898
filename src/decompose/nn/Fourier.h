#pragma once

#include "decompose/nn/Complex.h"

namespace graphkiln::nn {

// Discrete Fourier transforms. The input is cut, or padded with zeros, to what `length` needs.

Complex fourier(Builder &b, Complex x, int64_t axis, int64_t length, bool inverse);
/// Along the last axis, giving the first `length / 2 + 1` bins as complex64.
Value realFourier(Builder &b, Value x, int64_t length);
/// Along the last axis, from the first `length / 2 + 1` bins.
Value inverseRealFourier(Builder &b, Complex x, int64_t length);

/// Cuts an axis, or pads it with zeros.
Value withLength(Builder &b, Value x, int64_t axis, int64_t length);

} // namespace graphkiln::nn
