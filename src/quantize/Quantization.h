#pragma once

// All that a conversion does about integers: the model's own ranges, calibration, and the types of
// its inputs and outputs.

#include "data/SampleFiles.h"
#include "quantize/Quantizer.h"

namespace graphkiln::quantize {

struct Request {
  /// Nothing where the model keeps its precision.
  std::optional<Options> options;
  PortTypes ports;
  bool integerOnly = false;
  /// Paths.
  std::vector<std::string> calibration, evaluation, statistics;
  std::optional<std::string> savedStatistics;
  data::ImageOptions images;

  bool isCalibrated() const { return options || savedStatistics; }
};

/// Calibration statistics that several conversions have in common. The first one fills them in.
struct SharedStatistics {
  std::optional<Bytes> content;
};

class Quantization {
public:
  /// Replaces `module`. One that `hasItsPrecisions` says which of its ops are integer already, and
  /// must compute the same bits unless more is asked for.
  Quantization(OwnedModule &module, const Request &request, bool hasItsPrecisions, Origin origin,
               SharedStatistics *shared);

  Data data;
  /// Without a module. Its layers alone are set for a model with its own ranges.
  Result result;
  /// Whether the integers are on the model's own ranges alone.
  bool isTrained = false;

private:
  void calibrate(OwnedModule &module, const Request &request, SharedStatistics *shared);

  std::optional<data::SampleFiles> calibration, evaluation;
};

} // namespace graphkiln::quantize
