#pragma once

#include "quantize/Options.h"
#include "quantize/calibration/Statistics.h"
#include "quantize/guard/Inputs.h"
#include "quantize/guard/Meter.h"

namespace graphkiln::quantize {

struct Data {
  /// Unless there are evaluation examples, some of these are held out to be measured on.
  Examples calibration;
  Examples evaluation;
  /// Saved statistics, each with a name for messages. Samples then only fill their gaps.
  std::vector<std::pair<std::string, Bytes>> statistics;
  bool wantsStatistics = false;
  Origin origin;
};

/// An op that computed with floats, and what became of it.
struct LayerReport {
  std::string name;
  std::string op;
  Precision precision;
  /// Why its activations are not integers, if they were meant to be.
  std::string reason;
  /// By the search.
  bool wasRaised = false;
  /// With all before it quantised, and on its own.
  std::optional<double> sqnr, ownSqnr;
};

struct Result {
  OwnedModule module;
  std::vector<LayerReport> layers;
  int64_t calibrationSamples = 0;
  /// The examples to measure the result on, against what the model did before.
  Examples measured;
  OwnedModule reference;
  std::unique_ptr<Meter> meter;
  /// Whether they are made up; `seeded` then holds them.
  bool isSeeded = false;
  SeededExamples seeded;
  /// Why there are none, for some entry function that should have had some.
  std::string whyUnmeasured;
  /// False if there were too few to keep any from calibration.
  bool isHeldOut = true;
  /// Of the plain model, if layers were raised for its error.
  std::optional<Measurement> poorStart;
  /// Whether ops were raised because XNNPACK lacks them in int8.
  bool wasSlow = false;
  /// Why the samples may be to blame for a poor result.
  std::string rangeDoubt;
  /// Of the module if it met its goal, and then of the file.
  std::optional<Measurement> measurement;
  /// Serialised, if they were wanted.
  std::string statistics;
};

/// Makes a quantised copy of `module`, which is itself rewritten into an equivalent float form.
/// Throws a `Check` error if a bound cannot be met.
Result quantizeModule(ModuleOp module, const Options &options, const Data &data);

/// Takes the figures of the file. Warns of poor ones, and throws a `Check` error if they miss a
/// bound or are ruinous.
void conclude(Result &result, std::optional<Measurement> measurement, const Options &options);

/// The ops that a model's own ranges leave in float. Refuses any if `integerOnly`.
std::vector<LayerReport> describeFloatOps(ModuleOp module, bool integerOnly);

/// The serialised statistics that `quantizeModule` would find for integer activations.
std::string collectStatistics(ModuleOp module, const Data &data);

} // namespace graphkiln::quantize
