#pragma once

// What the user is told when a quantisation may not be what they hope for.

#include "quantize/Quantizer.h"
#include "quantize/graph/Hazards.h"

namespace graphkiln::quantize {

/// Of very few samples, of repeated ones, and of an input that never varied.
void warnOfWeakCalibration(const Statistics &statistics, ArrayRef<Example> examples);
/// An 8-bit output that mixes them is an error if they `areFarApart`, or under `--min-sqnr`.
void warnOfMixedScales(const Hazards &hazards, const Options &options, bool areFarApart);
/// Of a large error, naming the worst layers, or of one that could not be measured. An infinity
/// or a NaN that only one of the two models gives is an error.
void warnOfPoorResult(const Result &result, const Options &options);

/// `plain` is the measurement before any layer was raised.
std::string describeMissedBound(const Measurement &plain, const Options &options);

/// `23.4 dB`.
std::string formatDecibels(double decibels);
/// `top-1 91.9% (float 91.6%)`.
std::string formatAccuracy(const Accuracy &accuracy);

} // namespace graphkiln::quantize
