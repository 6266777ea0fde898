#pragma once

// Help for loops that must vectorise, and give the same bits whether they do or not.

#include "support/Text.h"

#include <array>

namespace graphkiln::eval {

#ifdef __x86_64__
template <typename Loop> [[gnu::target("avx2"), gnu::flatten]] void runWithAvx2(Loop loop) {
  loop();
}
#endif

/// Compiles a loop once more for wider vectors, and runs that if the processor has them.
template <typename Loop> void withWideVectors(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return runWithAvx2(loop);
#endif
  loop();
}

/// Folds `values` in several interleaved runs, so that no step waits for the one before.
/// `start` goes into each run, so taking it more than once must do no harm.
template <typename Total, typename T, typename Combine>
Total foldInLanes(ArrayRef<T> values, Total start, Combine combine) {
  constexpr size_t width = 8;
  Total total = start;
  if (values.size() >= 2 * width) {
    std::array<Total, width> lanes;
    lanes.fill(start);
    for (; values.size() >= width; values = values.drop_front(width))
      for (size_t lane = 0; lane < width; ++lane)
        lanes[lane] = combine(lanes[lane], static_cast<Total>(values[lane]));
    for (Total lane : lanes)
      total = combine(total, lane);
  }
  for (T value : values)
    total = combine(total, static_cast<Total>(value));
  return total;
}

} // namespace graphkiln::eval
