#pragma once

#include "quantize/Grid.h"

#include <map>

namespace graphkiln::quantize {

/// Counts of values, in bins that are the leading bits of their float32 form: 32 bins for each
/// power of two. So no range is needed beforehand, and any order of merging gives the same counts.
class Histogram {
public:
  /// A bin is `bits >> 18` of the magnitude, negated for a negative value.
  using Bin = int32_t;

  /// Counts an evenly spread part of a large tensor. The extremes are always exact.
  void add(ArrayRef<float> values, int64_t seed);
  void merge(const Histogram &other);

  /// Bins that are not empty. Bin 0 holds zeros, and whatever is negligible beside the extremes.
  std::map<Bin, uint64_t> bins() const;
  /// The inverse of `extremes` and `bins`. Refuses a bin beyond the extremes.
  static Histogram fromBins(Range extremes, const std::map<Bin, uint64_t> &bins);

  Range extremes() const { return range; }
  /// Whether every value counted was 0 or 1.
  bool isBinary() const;
  /// The share of the values whose magnitude is below `limit`.
  double shareBelow(double limit) const;
  /// The part of `whole` whose 8-bit grid has the least squared error, from clipping and
  /// rounding together. Values outside `whole` are taken to be at its ends.
  Range leastErrorRange(Range whole) const;

  /// `whole`, widened by what other data is likely to reach and 8 bits can afford to cover. That is
  /// nothing once many values were counted, or where they stop at a bound.
  Range withUnseenTails(Range whole) const;

private:
  static constexpr int binsPerOctave = 32;
  static constexpr int window = 16 * binsPerOctave;

  void widenTo(Range extremes);
  void count(Bin bin, uint64_t amount);

  Range range;
  /// The highest magnitude bin, which is counted at index 0.
  Bin top = 0;
  /// For positive and for negative values. The last of each gathers what is below the window.
  std::array<std::array<uint64_t, window + 1>, 2> counts{};
};

} // namespace graphkiln::quantize
