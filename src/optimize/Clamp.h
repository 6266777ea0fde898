#pragma once

#include "optimize/Match.h"

namespace graphkiln::optimizer {

/// The bounds that a clamp keeps a float between. The default bounds nothing.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool operator==(const Bounds &) const = default;
  /// The bounds of these applied after `inner`.
  Bounds after(const Bounds &inner) const {
    return {std::clamp(inner.low, low, high), std::clamp(inner.high, low, high)};
  }
};

struct Clamp {
  Value input;
  Bounds bounds;
};

/// Reads a float32 RELU of any kind, or a MINIMUM or MAXIMUM with a number. `op` may be null.
std::optional<Clamp> matchClamp(Operation *op);

/// Nothing for an activation that is no clamp.
std::optional<Bounds> boundsOf(Activation activation);
std::optional<Activation> activationFor(const Bounds &bounds);

} // namespace graphkiln::optimizer
