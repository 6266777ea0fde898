// Fourier transforms and their windows. Complex numbers are pairs along the last axis.

#include "decompose/nn/Fourier.h"
#include "import/onnx/format/ElementTypes.h"
#include "import/onnx/lowerings/Common.h"
#include "support/Limits.h"

namespace graphkiln::onnx {
namespace {

/// The imaginary part is null for a real signal.
nn::Complex partsOf(Builder &b, Value x) {
  int64_t count = shapeOf(x)[-1].size();
  require(count == 1 || count == 2, "the last axis of shape ", shapeOf(x), " must be 1 or 2");
  if (count == 1)
    return {b.squeeze(x, {-1}), {}};
  Values parts = b.unpack(x, -1);
  return {parts[0], parts[1]};
}

Value transform(Builder &b, nn::Complex x, int64_t axis, int64_t length, bool inverse,
                bool onesided) {
  require(length > 0 && std::in_range<int32_t>(length), "length ", length, " is out of range");
  if (onesided && inverse != static_cast<bool>(x.imag))
    unsupported("onesided needs a real signal, or a complex spectrum for the inverse");
  if (onesided && inverse) {
    nn::Complex bins{b.moveAxis(x.real, axis, -1), b.moveAxis(x.imag, axis, -1)};
    return b.expandDims(b.moveAxis(nn::inverseRealFourier(b, bins, length), -1, axis), -1);
  }
  if (onesided) {
    nn::Complex bins =
        nn::splitComplex(b, nn::realFourier(b, b.moveAxis(x.real, axis, -1), length));
    return b.moveAxis(b.pack({bins.real, bins.imag}, -1), -2, axis);
  }
  if (!x.imag)
    x.imag = array::zerosLike(b, x.real);
  nn::Complex bins = nn::fourier(b, x, axis, length, inverse);
  return b.pack({bins.real, bins.imag}, -1);
}

Values dft(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t axis = node.opset() < 20 ? node.intAttr("axis", 1) : -2;
  axis = normalizeAxis(node.hasInput(2) ? node.intInput(2) : axis, rankOf(x));
  require(axis < rankOf(x) - 1, "the last axis cannot be transformed");
  bool inverse = node.boolAttr("inverse");
  bool onesided = node.boolAttr("onesided");
  int64_t length = node.hasInput(1) ? node.intInput(1) : shapeOf(x)[axis].size();
  if (inverse && onesided && !node.hasInput(1))
    length = checkedMul(2, length - 1);
  return {transform(b, partsOf(b, x), axis, length, inverse, onesided)};
}

Values stft(const Node &node, Builder &b) {
  Value signal = node.input(0);
  nn::Complex frames = rankOf(signal) == 2 ? nn::Complex{signal, {}} : partsOf(b, signal);
  requireRank(frames.real, 2, "the signal, without its last axis,");
  Value step = toInt32(b, node.scalarInput(1));
  Value window = node.optionalInput(2);
  node.ignoreInput(3);
  int64_t length = window ? shapeOf(window)[0].size() : node.intInput(3);

  Value count = b.add(b.floorDiv(b.sub(b.dim(signal, 1), b.intScalar(length)), step), 1);
  Value starts = b.expandDims(b.mul(b.range(count), step), 1);
  Value positions = b.add(starts, b.range(length));
  for (Value *part : {&frames.real, &frames.imag}) {
    if (*part)
      *part = b.gather(*part, positions, 1);
    if (*part && window)
      *part = b.mul(*part, window);
  }
  return {transform(b, frames, 2, length, false, node.boolAttr("onesided", true))};
}

Value inOutputType(const Node &node, Builder &b, Value x) {
  return b.cast(x, computeType(node.typeAttr("output_datatype", DType::Float32)));
}

/// `a0 - a1 cos(t) + a2 cos(2t)`.
Values cosineWindow(const Node &node, Builder &b, double a0, double a1, double a2) {
  Value size = toInt32(b, node.scalarInput(0));
  Value period = toFloat(b, node.boolAttr("periodic", true) ? size : b.sub(size, 1));
  Value angle = b.div(b.mul(toFloat(b, b.range(size)), 2 * std::numbers::pi), period);
  Value window = b.sub(a0, b.mul(b.op<CosOp>(angle), a1));
  if (a2 != 0)
    window = b.add(window, b.mul(b.op<CosOp>(b.mul(angle, 2)), a2));
  return {inOutputType(node, b, window)};
}

Values hammingWindow(const Node &node, Builder &b) {
  if (node.opset() < 29)
    return cosineWindow(node, b, 25.0 / 46, 21.0 / 46, 0);
  return cosineWindow(node, b, node.floatAttr("alpha", 0.54F), node.floatAttr("beta", 0.46F), 0);
}

/// The spectrum's bins at which the triangles start, peak and end.
Ints melEdges(const Node &node, int64_t bands, int64_t length) {
  constexpr double melsPerDecade = 2595;
  constexpr double cornerHertz = 700;
  auto melsAt = [&](size_t index) {
    return melsPerDecade *
           std::log10(1 + node.constantInput(index).splatValue().value_or(-1) / cornerHertz);
  };
  double lowest = melsAt(3);
  double step = (melsAt(4) - lowest) / static_cast<double>(bands + 2);
  double binsPerHertz = static_cast<double>(length + 1) / static_cast<double>(node.intInput(2));
  Ints edges;
  for (int64_t i = 0; i < bands + 2; ++i) {
    double mels = lowest + step * static_cast<double>(i);
    double bin = cornerHertz * (std::pow(10, mels / melsPerDecade) - 1) * binsPerHertz;
    require(step >= 0 && bin >= 0 && 2 * std::floor(bin) <= static_cast<double>(length),
            "the band edges lie outside the spectrum");
    edges.push_back(static_cast<int64_t>(bin));
  }
  return edges;
}

Values melWeightMatrix(const Node &node, Builder &b) {
  int64_t bands = node.intInput(0);
  int64_t length = node.intInput(1);
  require(bands > 0 && length > 0 &&
              std::cmp_less(checkedMul(bands, length), limits::foldedBytes / sizeof(double)),
          "the numbers of bands and samples are out of range");
  Ints edges = melEdges(node, bands, length);
  Tensor matrix = Tensor::zeros(DType::Float32, {length / 2 + 1, bands});
  MutableArrayRef<float> weights = matrix.mutableValues<float>();
  for (int64_t band = 0; band < bands; ++band) {
    int64_t peak = edges[band + 1];
    for (int64_t bin = edges[band]; bin <= edges[band + 2]; ++bin) {
      int64_t foot = edges[bin < peak ? band : band + 2];
      weights[bin * bands + band] =
          bin == peak ? 1 : static_cast<float>(bin - foot) / static_cast<float>(peak - foot);
    }
  }
  return {inOutputType(node, b, b.constant(matrix))};
}

const Lowerings signalLowerings = {
    {"DFT", dft, "The axis and length must be constant."},
    {"STFT", stft, "The frame length must be constant."},
    {"HannWindow", [](const Node &node, Builder &b) { return cosineWindow(node, b, 0.5, 0.5, 0); }},
    {"HammingWindow", hammingWindow},
    {"BlackmanWindow",
     [](const Node &node, Builder &b) { return cosineWindow(node, b, 0.42, 0.5, 0.08); }},
    {"MelWeightMatrix", melWeightMatrix, "The inputs must be constant."},
};

} // namespace
} // namespace graphkiln::onnx
