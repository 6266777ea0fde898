#pragma once

// The runtime has almost no complex kernels, so arithmetic is done on the two float32 parts.

#include "builder/Builder.h"

namespace graphkiln::nn {

struct Complex {
  Value real;
  Value imag;
};

/// The parts of a complex64 or float32 value. Undoes `joinComplex` without an op.
Complex splitComplex(Builder &b, Value x);
/// A complex64 value. The parts broadcast.
Value joinComplex(Builder &b, Complex x);

Complex multiply(Builder &b, Complex x, Complex y);
Complex divide(Builder &b, Complex x, Complex y);
Complex conjugate(Builder &b, Complex x);
Complex exponential(Builder &b, Complex x);
Complex logarithm(Builder &b, Complex x);
Complex squareRoot(Builder &b, Complex x);
Value magnitude(Builder &b, Complex x);

} // namespace graphkiln::nn
