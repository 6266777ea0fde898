#pragma once

#include "quantize/Layer.h"
#include "quantize/Network.h"
#include "quantize/calibration/Histogram.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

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
  /// Only for a tensor of a `ChannelGroup`, one that may be smoothed, and the result of a last
  /// layer.
  ChannelExtremes channels{0};
  /// Saved statistics had nothing for it.
  bool isLacking = false;

  /// Of values whose places are unknown: any row or channel may have had any of them.
  static TensorStatistics spanning(const Histogram &histogram, size_t channels);
  void merge(const TensorStatistics &other);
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
  /// The ops that scale and shift channels for `smoothLayers`, and any between those and an input.
  llvm::DenseSet<Operation *> channelMaps;
};

/// Runs the examples, and adds what they show.
void calibrate(Statistics &statistics, ArrayRef<Example> examples);
/// The mean patch of each layer, from `patchesPerExample` of each example.
PatchMeans meanPatches(ModuleOp module, ArrayRef<Example> examples, int64_t patchesPerExample);

/// What ties statistics to a source. Empty where no file of them is read or written.
struct Origin {
  /// A hash for each of the source's files by its path, which is empty for the main one.
  std::map<std::string, std::string> files;
  llvm::StringSet<> nodes;
};

/// How sure it is that saved statistics are those of a model. Version 1 identifies only a graph. If
/// that differs and yet has the very same tensors, other weights are the likeliest cause.
enum class Kinship : uint8_t { Proven, Likely, Doubtful };

constexpr const char *ofAnotherModel =
    "the statistics belong to another model, or to other weights or inputs\ncalibrate again";

/// The versioned JSON form.
std::string serialize(const Statistics &statistics, const Origin &origin);
/// Adds what serialised statistics have for the tensors of this graph. Refuses another model's.
Kinship mergeSerialized(Statistics &statistics, const Origin &origin, StringRef content);
/// Once all are merged: refuses those that the weights or the examples contradict, and fills in
/// what is lacking. Without examples, some may stay so.
void completeSaved(Statistics &statistics, Kinship kinship, ArrayRef<Example> examples);

} // namespace graphkiln::quantize
