#include "decompose/nn/Fourier.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

int64_t transformedAxes(const Node &node) {
  if (node.op().ends_with("3D"))
    return 3;
  return node.op().ends_with("2D") ? 2 : 1;
}

Ints lengthsOf(const Node &node) {
  Ints lengths = node.intsInput(1);
  require(std::ssize(lengths) == transformedAxes(node), "the transform's lengths are ", lengths);
  return lengths;
}

/// Transforms the axes before the last one.
nn::Complex transformOuter(Builder &b, nn::Complex x, ArrayRef<int64_t> lengths, bool inverse) {
  for (int64_t i = 0; i + 1 < std::ssize(lengths); ++i)
    x = nn::fourier(b, x, i - std::ssize(lengths), lengths[i], inverse);
  return x;
}

Values complexTransform(const Node &node, Builder &b) {
  nn::Complex x = nn::splitComplex(b, node.input(0));
  for (int64_t axis = -transformedAxes(node); axis < 0; ++axis)
    x = nn::fourier(b, x, axis, lite::shapeOf(x.real)[axis].size(), node.op().starts_with("I"));
  return {nn::joinComplex(b, x)};
}

Values realTransform(const Node &node, Builder &b) {
  Ints lengths = lengthsOf(node);
  Value spectrum = nn::realFourier(b, node.input(0), lengths.back());
  if (lengths.size() == 1)
    return {spectrum};
  return {nn::joinComplex(b, transformOuter(b, nn::splitComplex(b, spectrum), lengths, false))};
}

Values inverseRealTransform(const Node &node, Builder &b) {
  Ints lengths = lengthsOf(node);
  nn::Complex x = transformOuter(b, nn::splitComplex(b, node.input(0)), lengths, true);
  return {nn::inverseRealFourier(b, x, lengths.back())};
}

constexpr const char *lengthNote = "the transform's length must be static";

const Lowerings spectraLowerings{
    {"FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", complexTransform, lengthNote},
    {"RFFT RFFT2D RFFT3D", realTransform, lengthNote},
    {"IRFFT IRFFT2D IRFFT3D", inverseRealTransform, lengthNote},
};

} // namespace
} // namespace graphkiln::tf
