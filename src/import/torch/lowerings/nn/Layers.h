#pragma once

// What convolutions, pools and their gradients share.

#include "decompose/nn/Pooling.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {

/// Reads `stride`, `dilation` and `padding`.
nn::Window windowOf(const Node &node, int64_t spatialRank, const Ints &defaultStrides = {1});
nn::Pool poolOf(const Node &node);

/// Runs a layer for [batch, spatial..., channels] on [batch, channels, spatial...], whose batch may
/// be left out.
Values onChannelsLast(Builder &b, Value x, int64_t spatialRank, function_ref<Values(Value)> layer);

/// [outputs, length]: whether each bin of an adaptive pool covers each element of an axis.
Value adaptiveBins(Builder &b, Value length, Value outputs);

} // namespace graphkiln::torch
