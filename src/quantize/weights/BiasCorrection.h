#pragma once

#include "quantize/calibration/Statistics.h"
#include "quantize/graph/Lowering.h"

namespace graphkiln::quantize {

/// Rounding shifts the mean of each channel of a layer, and the shifts grow from layer to layer.
/// This moves each bias so that the mean is again the float network's.
class BiasCorrector {
public:
  BiasCorrector(const Statistics &statistics, ArrayRef<Example> all, bool highEffort);

  /// Corrects for the rounding of each layer's own weights. Runs nothing.
  void correctFromStatistics(const Lowered &lowered) const;
  /// Runs some examples through the quantised network a layer at a time, so that each layer is also
  /// corrected for what those before it have left. Where that cannot be done, as in a loop or after
  /// a read of state, the statistics serve.
  void correctFromActivations(const Lowered &lowered);

private:
  const Statistics &statistics;
  Examples examples;
  /// Of the float network, on the same examples.
  std::optional<PatchMeans> floatMeans;
};

} // namespace graphkiln::quantize
