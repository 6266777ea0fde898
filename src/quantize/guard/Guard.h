#pragma once

// What watches over the error of a quantisation.

#include "quantize/Quantizer.h"
#include "quantize/graph/Lowering.h"

namespace graphkiln::quantize {

/// The calibration examples in two parts. The second is a fifth of each data set. It depends on
/// nothing but that set's size, so that saved statistics suit every later use.
struct Split {
  explicit Split(ArrayRef<Example> examples);

  /// At most `most` held-out examples, and those of each entry function that has none held out.
  Examples toMeasure(size_t most) const;

  Examples used;
  Examples heldOut;

private:
  ArrayRef<Example> all;
};

struct LayerError {
  /// In the op's first result, with everything before it quantised too.
  Noise accumulated;
  /// The same when the op is given the float network's operands.
  Noise own;
};

/// By the ops of the float module. In a loop, the last step is what is compared.
llvm::DenseMap<Operation *, LayerError> measureLayers(ModuleOp module, const Lowered &lowered,
                                                      const Ranges &ranges,
                                                      ArrayRef<Example> examples);

// What the user is told when a quantisation may not be what they hope for.

/// Of very few samples, of repeated ones, and of an input that never varied. By default it is an
/// error if none did.
void warnOfWeakCalibration(const Statistics &statistics, ArrayRef<Example> examples,
                           const Options &options);
/// That an input's samples are far larger or smaller than its first layer suggests; else empty.
/// Warns at once if they are too large for pixels as well.
std::string doubtInputRanges(const Statistics &statistics);
/// An 8-bit output that mixes them is an error if they `areFarApart`, or under `--min-sqnr`.
void warnOfMixedScales(const Hazards &hazards, const Options &options, bool areFarApart);
/// Of a large error, naming the worst layers, or of one that could not be measured. An infinity
/// or a NaN that only one of the two models gives is an error, and by default so is ruin.
void warnOfPoorResult(const Result &result, const Options &options);

/// `plain` is the measurement before any layer was raised.
std::string describeMissedBound(const Measurement &plain, const Options &options);

/// `23.4 dB`, or for choices `95.0% agreement`.
std::string formatNoise(const Noise &noise);
/// `'y'`, or `'y', channels 4..83 of axis 1`.
std::string describeWorstPart(const OutputNoise &output);
/// `23.4 dB`.
std::string formatDecibels(double decibels);
/// `top-1 91.9% (float 91.6%)`.
std::string formatAccuracy(const Accuracy &accuracy);

} // namespace graphkiln::quantize
