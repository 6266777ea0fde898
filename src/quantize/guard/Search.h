#pragma once

#include "quantize/graph/Plan.h"

namespace graphkiln::quantize {

/// The two experiments that a search makes.
struct Trials {
  /// A quick estimate of the outputs' error over their signal.
  function_ref<double(const Wishes &)> noise;
  /// Builds the model in full, and tells whether it meets the user's bound.
  function_ref<bool(const Wishes &)> meetsBound;
};

/// The cheapest raising of layers that it can find with which the bound holds, given that it does
/// not hold as things are. Nothing if it holds only with no layer left quantised, or not at all.
std::optional<Wishes> searchPrecisions(const Planner &planner, const Options &options,
                                       const Trials &trials);

} // namespace graphkiln::quantize
