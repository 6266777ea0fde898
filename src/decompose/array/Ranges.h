#pragma once

// Ranges of floats, whose length depends on how a quotient is rounded.

#include "decompose/Float64.h"

namespace graphkiln::array {

/// Whether a step is a constant power of two, so that every precision counts alike.
bool dividesExactly(Value delta);
/// `ceil((limit - start) / delta)` as an int32, or 0. It broadcasts.
Value rangeLength(Builder &b, Value start, Value limit, Value delta);
/// The same for bounds that the source has in float64. Refuses what float32 could miscount.
Value float64RangeLength(Builder &b, Float64Values &float64, Value start, Value limit, Value delta);
/// `start + i * delta`, for each `i` below `length`.
Value steps(Builder &b, Value start, Value delta, Value length);

} // namespace graphkiln::array
