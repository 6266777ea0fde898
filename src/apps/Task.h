#pragma once

// Tells from a model's outputs what it does, and where its classes are.

#include "apps/Description.h"
#include "lite/Ops.h"

namespace graphkiln::apps {

struct Task {
  enum Kind : uint8_t { Classifier, Segmenter, Detector, DetectorWithoutSuppression };

  Kind kind = Classifier;
  /// For each output.
  std::vector<PortDescription> outputs;
  /// For each output: how many labels would name its classes. 0 if it has none, and nothing if any
  /// number would do.
  std::vector<std::optional<int64_t>> classes;
};

/// Refuses a detector whose classes cannot be told from its scores.
Task taskOf(FuncOp function, bool takesImage);

} // namespace graphkiln::apps
