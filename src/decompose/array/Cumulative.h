#pragma once

#include "builder/Builder.h"

namespace graphkiln::array {

enum class Accumulation : uint8_t { Sum, Product, LogSumExp };

struct ScanOrder {
  /// Leaves each element out of its own result.
  bool exclusive = false;
  bool reverse = false;
};

/// The running result along one axis.
Value cumulative(Builder &b, Value input, int64_t axis, Accumulation kind, ScanOrder order = {});

} // namespace graphkiln::array
