#include "data/Picture.h"

#include <cmath>
#include <numeric>

namespace graphkiln::data {
namespace {

/// The source pixels that one target pixel is made of.
struct Taps {
  int64_t first;
  SmallVector<float> weights;
};

Taps tapsFor(int64_t target, int64_t targetSize, Extent extent, int64_t sourceSize) {
  double step = extent.length / static_cast<double>(targetSize);
  double centre = extent.begin + (static_cast<double>(target) + 0.5) * step;
  double reach = std::max(step, 1.0);
  Taps taps{std::clamp<int64_t>(std::llround(centre - reach), 0, sourceSize - 1)};
  int64_t end = std::clamp<int64_t>(std::llround(centre + reach), taps.first + 1, sourceSize);
  for (int64_t source = taps.first; source < end; ++source) {
    double distance = std::abs(static_cast<double>(source) + 0.5 - centre) / reach;
    taps.weights.push_back(static_cast<float>(std::max(1 - distance, 1e-9)));
  }
  float total = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0F);
  for (float &weight : taps.weights)
    weight /= total;
  return taps;
}

/// Adds the weighted runs of `length` elements that `taps` names to `target`.
template <typename T> void blend(const T *source, const Taps &taps, int64_t length, float *target) {
  source += taps.first * length;
  for (float weight : taps.weights) {
    for (int64_t i = 0; i < length; ++i)
      target[i] += weight * static_cast<float>(source[i]);
    source += length;
  }
}

} // namespace

Tensor resizePicture(const Tensor &picture, Extent rows, Extent columns, int64_t height,
                     int64_t width) {
  int64_t channels = picture.dim(2);
  std::vector<Taps> columnTaps;
  for (int64_t x = 0; x < width; ++x)
    columnTaps.push_back(tapsFor(x, width, columns, picture.dim(1)));
  Tensor result = Tensor::zeros(DType::Float32, {height, width, channels});
  float *target = result.mutableValues<float>().data();
  for (int64_t y = 0; y < height; ++y) {
    std::vector<float> line(picture.dim(1) * channels);
    blend(picture.values<uint8_t>().data(), tapsFor(y, height, rows, picture.dim(0)),
          std::ssize(line), line.data());
    for (const Taps &taps : columnTaps) {
      blend(line.data(), taps, channels, target);
      target += channels;
    }
  }
  return result;
}

} // namespace graphkiln::data
