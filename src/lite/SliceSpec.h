#pragma once

#include "lite/Ops.h"

namespace graphkiln::lite {

/// One step of a STRIDED_SLICE, with its masks and its ellipsis spelled out.
struct SliceStep {
  enum class Kind : uint8_t { Range, Index, NewAxis };
  Kind kind = Kind::Range;
  /// Left out where a mask says "from the edge".
  std::optional<Dim> begin, end;
  Dim stride = 1;
};

/// One step for each axis of an input of rank `rank`, and one for each new axis, in order.
SmallVector<SliceStep> expandSlice(StridedSliceOp op, int64_t rank, ArrayRef<Dim> begin,
                                   ArrayRef<Dim> end, ArrayRef<Dim> strides);

/// The indices `start, start + step, ...` along one axis.
struct AxisRange {
  int64_t start, step, count;
};

/// What a step that is no new axis takes from an axis of `size`, if all of it is static.
std::optional<AxisRange> resolve(const SliceStep &step, const Dim &size);

/// What a SLICE or STRIDED_SLICE with constant bounds takes from each axis of a static input.
std::optional<SmallVector<AxisRange>> staticRanges(Operation *op);

} // namespace graphkiln::lite
