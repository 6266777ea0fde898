#include "quantize/calibration/Histogram.h"

namespace graphkiln::quantize {
namespace {

constexpr unsigned droppedBits = 18;
constexpr uint32_t magnitudeMask = 0x7fffffff;
constexpr size_t mostCounted = 8192;

Histogram::Bin magnitudeBin(float value) {
  return static_cast<Histogram::Bin>((std::bit_cast<uint32_t>(value) & magnitudeMask) >>
                                     droppedBits);
}

double middleOf(Histogram::Bin bin) {
  uint32_t bits = static_cast<uint32_t>(std::abs(bin)) << droppedBits | 1U << (droppedBits - 1);
  return std::copysign(std::bit_cast<float>(bits), bin);
}

struct Mass {
  double value;
  double count;
};

double squaredError(ArrayRef<Mass> masses, Range range) {
  double step = range.span() / 255;
  double error = 0;
  for (auto [value, count] : masses) {
    double excess = value - std::clamp(value, range.low, range.high);
    error += count * (excess * excess + std::min(value * value, step * step / 12));
  }
  return error;
}

/// How fast a tail fades: the mean distance of the outermost values from the next one in.
template <typename Masses> double decayOf(const Masses &outermostFirst) {
  constexpr double tailValues = 12;
  double count = 0;
  double sum = 0;
  for (auto [value, amount] : outermostFirst) {
    if (count + amount > tailValues)
      return count == 0 ? 0 : std::abs(sum / count - value) * count / tailValues;
    count += amount;
    sum += amount * value;
  }
  return 0;
}

} // namespace

void Histogram::add(ArrayRef<float> values, int64_t seed) {
  if (values.empty())
    return;
  widenTo(rangeOf(values));
  // A stride that shares no factor with the size visits every channel alike.
  size_t stride = values.size() / mostCounted + 1;
  while (std::gcd(stride, values.size()) != 1)
    ++stride;
  for (size_t i = static_cast<size_t>(seed) % stride; i < values.size(); i += stride)
    counts[std::signbit(values[i]) ? 1 : 0][std::clamp(top - magnitudeBin(values[i]), 0, window)] +=
        stride;
}

void Histogram::merge(const Histogram &other) {
  widenTo(other.range);
  for (auto [bin, amount] : other.bins())
    count(bin, amount);
}

void Histogram::widenTo(Range extremes) {
  range = range.joined(extremes);
  // The window never reaches down to zero, which therefore always counts as negligible.
  Bin highest = std::max(window, magnitudeBin(static_cast<float>(range.magnitude())));
  if (range.isEmpty() || highest == top)
    return;
  std::map<Bin, uint64_t> before = bins();
  counts = {};
  top = highest;
  for (auto [bin, amount] : before)
    count(bin, amount);
}

void Histogram::count(Bin bin, uint64_t amount) {
  counts[bin < 0 ? 1 : 0][std::min(top - std::abs(bin), window)] += amount;
}

std::map<Histogram::Bin, uint64_t> Histogram::bins() const {
  std::map<Bin, uint64_t> result;
  for (int side = 0; side < 2; ++side)
    for (int i = 0; i <= window; ++i)
      if (counts[side][i] != 0)
        result[i == window ? 0 : (top - i) * (side == 0 ? 1 : -1)] += counts[side][i];
  return result;
}

Histogram Histogram::fromBins(Range extremes, const std::map<Bin, uint64_t> &bins) {
  Histogram histogram;
  histogram.widenTo(extremes);
  for (auto [bin, amount] : bins) {
    require(bin >= -histogram.top && bin <= histogram.top, "a bin lies beyond the extremes");
    histogram.count(bin, amount);
  }
  return histogram;
}

bool Histogram::isBinary() const {
  return range.low >= 0 && range.high == 1 && llvm::all_of(bins(), [&](const auto &entry) {
           return entry.first == 0 || entry.first == top;
         });
}

double Histogram::shareBelow(double limit) const {
  double below = 0;
  double all = 0;
  for (auto [bin, amount] : bins()) {
    all += static_cast<double>(amount);
    below += std::abs(middleOf(bin)) < limit ? static_cast<double>(amount) : 0;
  }
  return all == 0 ? 0 : below / all;
}

Range Histogram::leastErrorRange(Range whole) const {
  // Outliers that were cut off have pushed the values that matter out of the window.
  if (range.magnitude() > 16 * whole.magnitude())
    return whole;
  std::vector<Mass> masses;
  for (auto [bin, amount] : bins())
    if (bin != 0)
      masses.push_back(
          {std::clamp(middleOf(bin), whole.low, whole.high), static_cast<double>(amount)});
  // Sampling may have missed the extremes, but each was seen at least once.
  masses.push_back({whole.low, 1});
  masses.push_back({whole.high, 1});

  constexpr int candidates = 48;
  constexpr double shrinkage = 0.95;
  double unclipped = squaredError(masses, whole);
  double leastError = unclipped;
  Range best = whole;
  for (double Range::*end : {&Range::high, &Range::low, &Range::high}) {
    Range candidate = best;
    candidate.*end = whole.*end;
    for (int i = 0; i < candidates && !candidate.isEmpty(); ++i, candidate.*end *= shrinkage) {
      if (double error = squaredError(masses, candidate); error < leastError) {
        leastError = error;
        best = candidate;
      }
    }
  }
  // A slight gain on the samples is not worth the clipping of data that they do not show.
  return leastError < 0.9 * unclipped ? best : whole;
}

Range Histogram::withUnseenTails(Range whole) const {
  std::vector<Mass> masses;
  double count = 0;
  for (auto [bin, amount] : bins()) {
    masses.push_back(
        {std::clamp(middleOf(bin), whole.low, whole.high), static_cast<double>(amount)});
    count += masses.back().count;
  }
  // An exponential tail has one value in `count` beyond the extreme. This is where the error of
  // clipping it falls as fast as that of rounding rises; half of it, as most tails fade faster.
  auto extension = [&](double decay) {
    double odds = 12 * 255 * 255 * decay / (whole.span() * count);
    return odds > 1 ? decay * std::log(odds) / 2 : 0;
  };
  return {whole.low < 0 ? whole.low - extension(decayOf(masses)) : whole.low,
          whole.high > 0 ? whole.high + extension(decayOf(llvm::reverse(masses))) : whole.high};
}

} // namespace graphkiln::quantize
