#pragma once

// Winograd's method along one axis: `outputs` results of a filter with `taps` taps take
// `outputs + taps - 1` products, one for each point at which the polynomials are evaluated.

#include "support/Tensor.h"

#include <array>

namespace graphkiln::runtime {

/// In the order in which they are used. The last product of a tile is that at infinity.
constexpr std::array winogradPoints{0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5};

struct WinogradTile {
  using Matrix = std::vector<std::vector<double>>;

  /// One output leaves the axis as it is, and has one product of all the taps.
  WinogradTile(int64_t outputs, int64_t taps);

  bool transforms() const { return outputs > 1; }
  int64_t products() const { return transforms() ? outputs + taps - 1 : 1; }
  /// The taps that each product still has.
  int64_t tapsLeft() const { return transforms() ? 1 : taps; }

  int64_t outputs, taps;
  /// [product][input], [product or tap][tap] and [output][product].
  Matrix ofInput, ofFilter, ofProducts;
};

/// Writes the filter of each product, [out, taps left, taps left, in], to `targets`, row by row.
void transformFilter(const Tensor &filter, const WinogradTile &h, const WinogradTile &w,
                     ArrayRef<float *> targets);

/// Whether no weight is so large that its transform could overflow, and none is NaN.
bool isSafeToTransform(const Tensor &filter);

} // namespace graphkiln::runtime
