#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace graphkiln::quantize {

/// A position below `count`. Steps of the golden ratio cover any range evenly, and never fall in
/// with a period of the data, such as an image's width.
inline int64_t scatteredPosition(int64_t step, int64_t count) {
  double fraction = std::fmod(static_cast<double>(step) * std::numbers::phi, 1.0);
  return static_cast<int64_t>(fraction * static_cast<double>(count));
}

} // namespace graphkiln::quantize
