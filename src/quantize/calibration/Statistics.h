#pragma once

#include "quantize/Layer.h"
#include "quantize/Samples.h"
#include "quantize/calibration/Histogram.h"

#include "llvm/ADT/MapVector.h"

namespace graphkiln::quantize {

using PatchMeans = llvm::DenseMap<Operation *, PatchMean>;

/// The least and the greatest value of each channel.
struct ChannelExtremes {
  std::vector<float> lows, highs;

  /// Of no values.
  explicit ChannelExtremes(size_t channels = 0);
  /// Takes whole rows of channels.
  void add(ArrayRef<float> values);
};

struct TensorStatistics {
  Histogram histogram;
  /// For the input of a softmax: the lowest that the peak of any row was.
  double lowestPeak = infinity;
  /// Only for a tensor of a `ChannelGroup`, and for the result of a last layer.
  ChannelExtremes channels;
};

/// What the float tensors of one module held over some examples. Its size does not depend on how
/// many there were.
struct Statistics {
  /// Of no examples, with an entry for each computed float tensor and each layer.
  explicit Statistics(ModuleOp module);

  ModuleOp module;
  int64_t exampleCount = 0;
  llvm::MapVector<Value, TensorStatistics> tensors;
  PatchMeans patchMeans;
};

/// Runs the examples, and adds what they show.
void calibrate(Statistics &statistics, ArrayRef<Example> examples);
/// The mean patch of each layer, from `patchesPerExample` of each example.
PatchMeans meanPatches(ModuleOp module, ArrayRef<Example> examples, int64_t patchesPerExample);

/// The versioned JSON form.
std::string serialize(const Statistics &statistics);
/// Adds serialised statistics. Refuses those of another model.
void mergeSerialized(Statistics &statistics, StringRef content);

} // namespace graphkiln::quantize
