#pragma once

// Page faults dominate the time to transform a large weight. So such blocks lie in huge pages,
// which take 512 times fewer, and one that is freed waits a little for the next of its size.

#include <cstddef>
#include <memory>

namespace graphkiln {

constexpr size_t hugePageSize = size_t{2} << 20U;

/// Uninitialised. Null if the system has no room.
std::shared_ptr<void> takeLargeBlock(size_t size);
/// Gives those that wait back to the system.
void releaseIdleBlocks();

} // namespace graphkiln
