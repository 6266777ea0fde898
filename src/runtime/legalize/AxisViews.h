#pragma once

// A tensor of any rank, seen as `[outer, axis, inner]`.

#include "decompose/array/Axes.h"

namespace graphkiln::runtime {

inline Value viewAround(Builder &b, Value input, int64_t axis) {
  return array::mergeAxes(b, input, {axis, 1, lite::rankOf(input) - axis - 1});
}

/// Gives a view the outer and inner axes of `input` again. The axis between may have gone.
inline Value restoreAround(Builder &b, Value view, Value input, int64_t axis) {
  return b.reshapeTo(view, b.vector({array::sizesOf(b, input, 0, axis),
                                     array::sizesOf(b, view, 1, lite::rankOf(view) - 1),
                                     array::sizesOf(b, input, axis + 1, lite::rankOf(input))}));
}

inline Value alongAxis(Builder &b, Value input, int64_t axis, function_ref<Value(Value)> change) {
  return restoreAround(b, change(viewAround(b, input, axis)), input, axis);
}

} // namespace graphkiln::runtime
