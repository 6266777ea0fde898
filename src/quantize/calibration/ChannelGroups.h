#pragma once

#include "quantize/Layer.h"

namespace graphkiln::quantize {

/// Tensors between layers, each channel of which may be multiplied by any positive gain: the
/// producers make it that much larger, the ops between hand it on, and the consumers take it out.
/// An element's channel is its position in its tensor, modulo `channels`.
struct ChannelGroup {
  int64_t channels = 0;
  SmallVector<Layer, 1> producers, consumers;
  /// The tensors that get a grid of their own.
  Values rounded;
};

std::vector<ChannelGroup> findChannelGroups(ModuleOp module);

} // namespace graphkiln::quantize
