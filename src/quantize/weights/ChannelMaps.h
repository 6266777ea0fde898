#pragma once

// A scale and a shift for each channel of a layer's input or result, which its weights undo.

#include "quantize/Layer.h"
#include "quantize/Options.h"

namespace graphkiln::quantize {

/// `(x - centre) / unit`, along the last axis. Empty, it changes nothing.
struct ChannelMap {
  std::vector<float> centres, units;

  explicit operator bool() const { return !units.empty(); }
  bool shifts() const { return llvm::any_of(centres, std::identity()); }
};

/// What each channel of a tensor held. `means` is zeros where the tensor cannot be shifted.
struct ChannelProfile {
  std::vector<float> lows, highs, means;
};

/// If these are features after an activation, lets the quiet ones reach as high as those that
/// fired.
void wakeQuietFeatures(ChannelProfile &profile);

/// How far `smoothestMap` may go.
struct SmoothingLimits {
  /// The exponents to try: 1 leaves every channel the same range, and 0 every column of weights.
  ArrayRef<double> strengths;
  /// How many times the estimated error must fall.
  double leastGain;
};

/// Where `layers` all read one tensor: the map that leaves least error from rounding both it and
/// their weights (SmoothQuant: Xiao and others, 2022), if any is worth it. Without a profile, each
/// channel is taken to matter as much as any other.
ChannelMap smoothestMap(ArrayRef<Layer> layers, std::optional<ChannelProfile> profile,
                        const Options &options, SmoothingLimits limits);

/// The map after which each channel of a result lies within 0..1, with `margin` times the room that
/// it was seen to need. Values below `floor` do not matter. Without `mayShift`, `floor` must be 0.
/// Empty if the channels are about even as they are.
ChannelMap fillingMap(const ChannelProfile &profile, double margin, double floor, bool mayShift);

struct MappedWeights {
  Tensor filter, bias;
};

/// Of the layer that takes its input after `input`, and gives its result after `result`.
MappedWeights mappedWeights(const Layer &layer, const ChannelMap &input, const ChannelMap &result);

} // namespace graphkiln::quantize
