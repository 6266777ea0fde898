#pragma once

#include "builder/Builder.h"

namespace graphkiln::array {

/// Whether shape arithmetic tells every element, so that all fit in int32.
bool holdsSizes(Value x);
/// Integers beyond int32, which exporters write for "no limit", become its nearest.
Value saturatedToInt32(Builder &b, Value x);

/// The operands of a strided slice that takes every axis whole, until told otherwise.
class StridedSlice {
public:
  StridedSlice(Builder &b, Value input);

  /// All three are integer scalars. Bounds may count from the end, and may lie outside the axis.
  void restrict(int64_t axis, Value start, Value end, Value step);
  Value build() const;

private:
  Builder &b;
  Value input;
  SmallVector<Operand> begins, ends, steps;
  int64_t beginMask, endMask;
};

} // namespace graphkiln::array
