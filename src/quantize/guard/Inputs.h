#pragma once

// What a model shows of the inputs that it was made for.

#include "quantize/calibration/Statistics.h"

namespace graphkiln::quantize {

/// The axis of the channels, if the input has the shape of pictures.
std::optional<int64_t> colourAxisOf(Value input);

/// How far the first layer's channels move when a float input moves by 1. Trained networks keep
/// those channels near 1, so this tells the size of their inputs.
std::optional<double> gainOf(Value input);

/// Inputs to measure on where the user gives none.
struct SeededExamples {
  /// As much like real ones as the graph allows: pictures with edges and areas, in the range that
  /// the first layer suggests; ids from a whole table; masks that hide nothing.
  Examples lifelike;
  /// Those that `verify` makes by default.
  Examples ofVerify;
  /// Why there are none for some entry function.
  std::string whyNot;
  std::vector<std::unique_ptr<data::Samples>> sets;
};

/// Keeps only those on which the float model runs and gives numbers. With `statistics`, the
/// inputs and all that is computed from them must also keep to the ranges of the real ones.
SeededExamples seedExamples(ModuleOp module, const Statistics *statistics);

} // namespace graphkiln::quantize
