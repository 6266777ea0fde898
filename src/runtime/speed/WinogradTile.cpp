#include "runtime/speed/WinogradTile.h"

#include "support/Parallel.h"

#include <cmath>

namespace graphkiln::runtime {
namespace {

/// The coefficients, lowest first, of the polynomial whose roots are all points but one.
std::vector<double> vanishingAt(ArrayRef<double> points, size_t skipped) {
  std::vector<double> terms(points.size() + 1);
  terms[0] = 1;
  for (auto [index, point] : llvm::enumerate(points))
    if (index != skipped)
      for (size_t i = terms.size(); i-- > 0;)
        terms[i] = (i > 0 ? terms[i - 1] : 0) - point * terms[i];
  return terms;
}

/// `to` becomes the sum of the rows of `from`, which have its length, times `factors`.
template <typename From>
void mixRows(ArrayRef<double> factors, const From *from, std::vector<double> &to) {
  std::ranges::fill(to, 0);
  for (double factor : factors) {
    if (factor != 0)
      for (size_t i = 0; i < to.size(); ++i)
        to[i] += factor * from[i];
    from += to.size();
  }
}

} // namespace

WinogradTile::WinogradTile(int64_t outputs, int64_t taps)
    : outputs(outputs), taps(taps),
      ofFilter(transforms() ? products() : taps, std::vector<double>(taps)),
      ofProducts(outputs, std::vector<double>(products())) {
  if (!transforms()) {
    for (int64_t tap = 0; tap < taps; ++tap)
      ofFilter[tap][tap] = 1;
    return;
  }
  auto points = ArrayRef<double>(winogradPoints).take_front(products() - 1);
  for (auto [index, point] : llvm::enumerate(points)) {
    double height = 1;
    for (double other : points)
      height *= other == point ? 1 : point - other;
    for (int64_t tap = 0; tap < taps; ++tap)
      ofFilter[index][tap] = std::pow(point, tap) / height;
    for (int64_t output = 0; output < outputs; ++output)
      ofProducts[output][index] = std::pow(point, output);
  }
  ofFilter.back().back() = ofProducts.back().back() = 1;
  for (size_t index = 0; index <= points.size(); ++index)
    ofInput.push_back(vanishingAt(points, index));
}

void transformFilter(const Tensor &filter, const WinogradTile &h, const WinogradTile &w,
                     ArrayRef<float *> targets) {
  int64_t depth = filter.dim(3);
  parallelFor(filter.dim(0), [&](int64_t channel, unsigned) {
    const float *from = filter.values<float>().data() + channel * h.taps * w.taps * depth;
    std::vector<double> row(w.taps * depth), cell(depth);
    for (int64_t y = 0; y < std::ssize(h.ofFilter); ++y) {
      mixRows(h.ofFilter[y], from, row);
      for (int64_t x = 0; x < std::ssize(w.ofFilter); ++x) {
        mixRows(w.ofFilter[x], row.data(), cell);
        int64_t product = y / h.tapsLeft() * w.products() + x / w.tapsLeft();
        int64_t tap = (channel * h.tapsLeft() + y % h.tapsLeft()) * w.tapsLeft() + x % w.tapsLeft();
        llvm::copy(cell, targets[product] + tap * depth);
      }
    }
  });
  filter.bytes().evict();
}

bool isSafeToTransform(const Tensor &filter) {
  // Counting, unlike stopping early, is vectorised.
  unsigned outliers = 0;
  for (float weight : filter.values<float>())
    outliers |= std::abs(weight) <= 1e20F ? 0U : 1U;
  return outliers == 0;
}

} // namespace graphkiln::runtime
