#pragma once

#include "decompose/nn/Window.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {

/// A node's `data_format`, for moving its tensors and attributes to channels last and back.
class Layout {
public:
  Layout(const Node &node, int64_t spatialRank);

  Value enter(Builder &b, Value input) const;
  Value leave(Builder &b, Value result) const;
  int64_t firstSpatialAxis() const { return channelsFirst ? 2 : 1; }

  /// The spatial entries of a list that has `perAxis` for each axis. The others must be `neutral`.
  Ints spatial(ArrayRef<int64_t> list, int64_t neutral = 1, int64_t perAxis = 1) const;
  /// With the node's padding. `dilationsAttr` is empty for an op that has none.
  nn::Window window(ArrayRef<int64_t> strides, StringRef dilationsAttr = "") const;

private:
  const Node &node;
  int64_t spatialRank;
  bool channelsFirst;
};

/// Whether `data_format` has the channels on axis 1. Refuses blocked formats.
bool hasChannelsFirst(const Node &node);

/// Every axis of `like` but that of the channels.
Ints axesBesideChannels(const Node &node, Value like);

/// Shapes a vector so that it broadcasts along the channels of `like`.
Value alongChannels(const Node &node, Builder &b, Value vector, Value like);

} // namespace graphkiln::tf
