#pragma once

#include <cstdint>

/// Bounds far above real models, which turn a damaged one into a quick refusal.
namespace graphkiln::limits {

constexpr int64_t rank = 32;
/// Of one axis. A .tflite file holds no more.
constexpr int64_t axisSize = INT32_MAX;
/// Of a shape, leaving out its empty and dynamic axes. Sums of sizes in bytes then fit 64 bits.
constexpr int64_t elements = int64_t{1} << 40U;
/// Of a tensor that is held in memory.
constexpr uint64_t tensorBytes = uint64_t{16} << 30U;
/// Nodes in a source model, and ops after inlining or unrolling.
constexpr int64_t nodes = 2'000'000;
/// Results of one op.
constexpr int64_t results = 65'536;
/// Calls, loops and branches inside one another.
constexpr int64_t nesting = 100;
/// Iterations of one evaluated loop.
constexpr int64_t loopSteps = 1'000'000;
/// A constant that has to be computed although it is larger than its operands.
constexpr uint64_t foldedBytes = uint64_t{256} << 20U;
/// An archive unpacks to at most `unpackedRatio` times its size, within these two.
constexpr uint64_t unpackedRatio = 100;
constexpr uint64_t unpackedBytesOfSmallArchive = uint64_t{256} << 20U;
constexpr uint64_t unpackedBytes = uint64_t{16} << 30U;

} // namespace graphkiln::limits
