#pragma once

// Pooling over any number of spatial axes of [batch, spatial..., channels].

#include "decompose/nn/Window.h"

namespace graphkiln::nn {

struct Pool {
  Ints sizes;
  Window window;
  /// Keeps a last window that overhangs the padded input, unless it starts in the padding.
  bool ceilMode = false;
  /// Whether an average counts padding as zeros. What `ceilMode` adds is never counted.
  bool countPadding = false;
};

/// Whether a window may hold padding alone.
bool mayMissInput(Value input, ArrayRef<WindowAxis> axes);

Value maxPool(Builder &b, Value input, const Pool &pool);
Value averagePool(Builder &b, Value input, const Pool &pool);
Value sumPool(Builder &b, Value input, const Pool &pool);

/// The maxima, and for each the element of `positions` where it first occurs in its window.
/// `positions` is int32 and broadcasts to the input, so the caller chooses how to number them.
std::pair<Value, Value> maxPoolWithPositions(Builder &b, Value input, Value positions,
                                             const Pool &pool);

/// `x / (bias + alpha * sum(x^2))^beta`, summed over a span of neighbours along the last axis.
Value localResponseNormalization(Builder &b, Value input, int64_t before, int64_t after,
                                 double bias, double alpha, double beta);

} // namespace graphkiln::nn
