// The runtime has one transform: real to complex, for lengths that are powers of two. Everything
// else is reduced to it, or to a matrix product where that is small.

#include "decompose/nn/Fourier.h"

#include "decompose/nn/Elementary.h"
#include "decompose/nn/Products.h"

namespace graphkiln::nn {
namespace {

using std::numbers::pi;

/// At this length the two matrices take a megabyte.
constexpr int64_t longestByMatrix = 512;
constexpr int64_t longest = int64_t{1} << 22;

Value table(Builder &b, DType type, ArrayRef<int64_t> shape, function_ref<double(int64_t)> entry) {
  std::vector<double> entries(product(shape));
  for (int64_t i = 0; i < std::ssize(entries); ++i)
    entries[i] = entry(i);
  return b.constant(Tensor::fromDoubles(type, shape, entries));
}

Complex unitTable(Builder &b, ArrayRef<int64_t> shape, function_ref<double(int64_t)> turns) {
  return {table(b, DType::Float32, shape, [&](int64_t i) { return std::cos(2 * pi * turns(i)); }),
          table(b, DType::Float32, shape, [&](int64_t i) { return std::sin(2 * pi * turns(i)); })};
}

double fraction(int64_t count, int64_t period) {
  return static_cast<double>(count % period) / static_cast<double>(period);
}

void requireLength(int64_t length) {
  if (length < 1 || length > longest)
    unsupported("a Fourier transform of length ", length);
}

bool hasBuiltin(int64_t length) { return length > 2 && llvm::isPowerOf2_64(length); }

Complex withLength(Builder &b, Complex x, int64_t length) {
  return {nn::withLength(b, x.real, -1, length), nn::withLength(b, x.imag, -1, length)};
}

/// Bluestein's method: a transform of any length is a convolution with a chirp.
Complex chirpTransform(Builder &b, Complex x, int64_t length) {
  auto padded = static_cast<int64_t>(llvm::PowerOf2Ceil(2 * length - 1));
  Complex chirp = unitTable(b, {length}, [&](int64_t i) { return -fraction(i * i, 2 * length); });
  Complex kernel = unitTable(b, {padded}, [&](int64_t i) {
    int64_t distance = std::min(i, padded - i);
    return fraction(distance * distance, 2 * length);
  });
  Complex signal = fourier(b, multiply(b, x, chirp), -1, padded, false);
  Complex spectrum = multiply(b, signal, fourier(b, kernel, -1, padded, false));
  return multiply(b, withLength(b, fourier(b, spectrum, -1, padded, true), length), chirp);
}

Value builtinTransform(Builder &b, Value x, int64_t length) {
  return b.op<lite::Rfft2dOp>({b.expandDims(x, -2), b.ints({1, length})});
}

/// The first `length / 2 + 1` bins of a real signal of that length.
Complex halfSpectrum(Builder &b, Value x, int64_t length) {
  int64_t bins = length / 2 + 1;
  if (hasBuiltin(length))
    return splitComplex(b, b.squeeze(builtinTransform(b, x, length), {-2}));
  if (length > longestByMatrix)
    return withLength(b, chirpTransform(b, splitComplex(b, x), length), bins);
  Complex matrix = unitTable(b, {length, bins},
                             [&](int64_t i) { return -fraction((i / bins) * (i % bins), length); });
  return {matMul(b, x, matrix.real), matMul(b, x, matrix.imag)};
}

/// All bins of a real signal, whose second half mirrors the first.
Complex mirrored(Builder &b, Complex half, int64_t length) {
  Value sources = table(b, DType::Int32, {length},
                        [&](int64_t i) { return static_cast<double>(std::min(i, length - i)); });
  Value signs = table(b, DType::Float32, {length}, [&](int64_t i) {
    if (i == 0 || 2 * i == length)
      return 0.0;
    return 2 * i < length ? 1.0 : -1.0;
  });
  return {b.gather(half.real, sources, -1), b.mul(b.gather(half.imag, sources, -1), signs)};
}

Complex wholeSpectrum(Builder &b, Value x, int64_t length) {
  return mirrored(b, halfSpectrum(b, x, length), length);
}

Complex forwardTransform(Builder &b, Complex x, int64_t length) {
  if (length > longestByMatrix && !hasBuiltin(length))
    return chirpTransform(b, x, length);
  Complex ofReal = wholeSpectrum(b, x.real, length);
  Complex ofImag = wholeSpectrum(b, x.imag, length);
  return {b.sub(ofReal.real, ofImag.imag), b.add(ofReal.imag, ofImag.real)};
}

} // namespace

Value withLength(Builder &b, Value x, int64_t axis, int64_t length) {
  axis = normalizeAxis(axis, lite::rankOf(x));
  lite::Dim own = lite::shapeOf(x)[axis];
  if (own.sizeOrDynamic() < length) {
    SmallVector<Operand> amounts(2 * lite::rankOf(x), 0);
    amounts[2 * axis + 1] = b.maximum(b.sub(length, b.dim(x, axis)), 0);
    x = b.pad(x, amounts);
  }
  return lite::shapeOf(x)[axis] == length ? x : b.slice(x, axis, 0, length);
}

Complex fourier(Builder &b, Complex x, int64_t axis, int64_t length, bool inverse) {
  requireLength(length);
  x = withLength(b, {b.moveAxis(x.real, axis, -1), b.moveAxis(x.imag, axis, -1)}, length);
  if (inverse) {
    // Swapping the parts before and after reverses the direction.
    Complex swapped = forwardTransform(b, {x.imag, x.real}, length);
    double scale = 1 / static_cast<double>(length);
    x = {b.mul(swapped.imag, scale), b.mul(swapped.real, scale)};
  } else {
    x = forwardTransform(b, x, length);
  }
  return {b.moveAxis(x.real, -1, axis), b.moveAxis(x.imag, -1, axis)};
}

Value realFourier(Builder &b, Value x, int64_t length) {
  requireLength(length);
  x = withLength(b, x, -1, length);
  if (hasBuiltin(length))
    return b.squeeze(builtinTransform(b, x, length), {-2});
  return joinComplex(b, halfSpectrum(b, x, length));
}

// The real part of the spectrum is even and the imaginary part odd, so one real transform of their
// sum keeps them apart.
Value inverseRealFourier(Builder &b, Complex x, int64_t length) {
  requireLength(length);
  Complex whole = mirrored(b, withLength(b, x, length / 2 + 1), length);
  Complex parts = wholeSpectrum(b, b.add(whole.real, whole.imag), length);
  return b.mul(b.add(parts.real, parts.imag), 1 / static_cast<double>(length));
}

} // namespace graphkiln::nn
