#pragma once

#include "quantize/weights/Rounding.h"

namespace graphkiln::quantize {

/// Rounds matrices that read the same inputs, one column at a time, and moves each error into the
/// columns still to come (GPTQ: Frantar and others, 2022).
///
/// With the second moments of the inputs as L Lt, errors `e` cost |e L|^2. Going from the last
/// column to the first, each can cancel the term that the later ones have put in its place.
class Compensation {
public:
  /// `inputs` has a sample in each row. An error in a column also costs its entry in `ownCosts`, if
  /// given, which are in units of the mean cost. Nothing if the inputs are all zero, or not finite.
  static std::optional<Compensation> of(const Tensor &inputs, ArrayRef<float> ownCosts = {});

  /// What an error in each column costs once the others have made up for it.
  std::vector<float> importance() const;

  /// `scales` has a column for each block of a row. `shortfall`, if given, has the shape of `rows`:
  /// what their products should gain, times the inputs, summed over the samples.
  void round(const Tensor &rows, const Tensor &scales, WeightFormat format, const Tensor &stored,
             const Tensor &shortfall = {}) const;

private:
  /// Columns by rising energy, so that those that matter most have the most others to help.
  std::vector<int64_t> order;
  /// L, in that order.
  Tensor factor;
};

} // namespace graphkiln::quantize
