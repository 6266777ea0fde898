#pragma once

#include "builder/Builder.h"

namespace graphkiln::stablehlo {

/// Bounds on integers, both included. One that a double cannot hold exactly is infinite.
struct Range {
  double low, high;
};

/// JAX wraps, tests and clamps every index. Most of that is idle where the bounds are known, as
/// they are for the counter of a scan.
class Ranges {
public:
  Range of(Value integers, int depth = 0) const;
  /// As int32, within 0 and `last`.
  Value clampIndex(Builder &b, Value index, Value last) const;

  /// Of the loops that are being built.
  llvm::DenseMap<Value, Range> counters;

private:
  std::optional<Range> ofResult(Operation *op, int depth) const;
};

} // namespace graphkiln::stablehlo
