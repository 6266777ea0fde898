#pragma once

#include "support/Text.h"

namespace graphkiln {

/// Threads that the current job may use from here: 1 inside `parallelFor`.
unsigned availableThreads();

/// Calls `body(index, worker)` for each index below `count`, with `worker < availableThreads()`.
/// Indices start in order, and the error of the lowest failing one is rethrown. Threads are started
/// for each call, so it pays from about a tenth of a millisecond of work.
void parallelFor(int64_t count, function_ref<void(int64_t index, unsigned worker)> body);

} // namespace graphkiln
