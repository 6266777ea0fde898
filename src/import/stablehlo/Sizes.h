#pragma once

#include "import/stablehlo/Ranges.h"

namespace graphkiln::stablehlo {

/// A program computes shapes and bounds as vectors, of which most elements are known. This follows
/// one element back through that, so that it comes out as a constant or as a few scalar ops.
class SizeVectors {
public:
  SizeVectors(Builder &b, const Ranges &ranges) : b(b), ranges(ranges) {}
  /// In row-major order. The same question gets the same value.
  Value element(Value vector, int64_t index, int depth = 0);

private:
  Value compute(Value vector, int64_t index, int depth);
  Value combined(Operation *op, Value x, Value y);

  Builder &b;
  const Ranges &ranges;
  llvm::DenseMap<std::pair<Value, int64_t>, Value> known;
};

/// `end - begin`, without an op where that is plain.
Value distanceBetween(Builder &b, Value begin, Value end);

} // namespace graphkiln::stablehlo
