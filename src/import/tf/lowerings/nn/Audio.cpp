#include "decompose/nn/Fourier.h"
#include "decompose/nn/Products.h"
#include "decompose/nn/Window.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

using std::numbers::pi;

/// Far above any real front end, and small enough for its tables.
constexpr int64_t longestWindow = 1 << 16;
constexpr int64_t mostBands = 1024;

/// From [samples, channels] to [channels, frames, bins], with a periodic Hann window.
Values spectrogram(const Node &node, Builder &b) {
  int64_t size = node.intAttr("window_size");
  require(size >= 2 && size <= longestWindow, "the window has ", size, " samples");
  nn::WindowAxis window = nn::axesOf({{node.intAttr("stride")}}, {size}).front();
  std::vector<double> hann;
  for (int64_t i = 0; i < size; ++i)
    hann.push_back(0.5 -
                   0.5 * std::cos(2 * pi * static_cast<double>(i) / static_cast<double>(size)));
  Value frames = nn::framesAlong(b, b.transpose(node.input(0), {1, 0}), 1, window);
  Value tapered = b.mul(frames, b.constant(Tensor::fromDoubles(DType::Float32, {size}, hann)));
  Value sizes = b.op<lite::ComplexAbsOp>(
      nn::realFourier(b, tapered, static_cast<int64_t>(llvm::PowerOf2Ceil(size))));
  return {node.boolAttr("magnitude_squared", false) ? b.op<lite::SquareOp>(sizes) : sizes};
}

double melOf(double hertz) { return 1127 * std::log1p(hertz / 700); }

/// Triangles that are evenly spaced on the mel scale: [bins, bands].
Tensor melFilters(const Node &node, int64_t bins, int64_t bands) {
  double lowest = node.floatAttr("lower_frequency_limit", 20.0F);
  double highest = node.floatAttr("upper_frequency_limit", 4000.0F);
  double binWidth = 0.5 * static_cast<double>(node.intInput(1)) / static_cast<double>(bins - 1);
  require(binWidth > 0 && lowest >= 0 && lowest < highest &&
              highest / binWidth < static_cast<double>(bins),
          "the frequency limits do not fit the sample rate");
  double spacing = (melOf(highest) - melOf(lowest)) / static_cast<double>(bands + 1);
  Tensor filters = Tensor::zeros(DType::Float32, {bins, bands});
  auto last = static_cast<int64_t>(highest / binWidth);
  for (auto bin = static_cast<int64_t>(1.5 + lowest / binWidth); bin <= last; ++bin) {
    double place = (melOf(static_cast<double>(bin) * binWidth) - melOf(lowest)) / spacing - 1;
    for (int64_t band = 0; band < bands; ++band)
      filters.mutableValues<float>()[bin * bands + band] =
          static_cast<float>(std::max(1 - std::abs(place - static_cast<double>(band)), 0.0));
  }
  return filters;
}

/// The first columns of the type-II cosine transform: [bands, count].
Tensor cosineBasis(int64_t bands, int64_t count) {
  auto length = static_cast<double>(bands);
  std::vector<double> basis;
  for (int64_t band = 0; band < bands; ++band)
    for (int64_t k = 0; k < count; ++k)
      basis.push_back(std::sqrt(2 / length) *
                      std::cos(pi * static_cast<double>(k * (2 * band + 1)) / (2 * length)));
  return Tensor::fromDoubles(DType::Float32, {bands, count}, basis);
}

Values mfcc(const Node &node, Builder &b) {
  int64_t bins = lite::shapeOf(node.input(0))[-1].size();
  int64_t bands = node.intAttr("filterbank_channel_count", 40);
  int64_t count = node.intAttr("dct_coefficient_count", 13);
  require(bins >= 2 && bins <= longestWindow && count >= 1 && count <= bands && bands <= mostBands,
          "there cannot be ", count, " coefficients from ", bands, " bands of ", bins, " bins");
  Value energies =
      nn::matMul(b, b.op<lite::SqrtOp>(node.input(0)), b.constant(melFilters(node, bins, bands)));
  Value logarithms = b.op<lite::LogOp>(b.maximum(energies, 1e-12));
  return {nn::matMul(b, logarithms, b.constant(cosineBasis(bands, count)))};
}

const Lowerings audioLowerings{
    {"AudioSpectrogram", spectrogram},
    {"Mfcc", mfcc, "the sample rate must be constant"},
};

} // namespace
} // namespace graphkiln::tf
