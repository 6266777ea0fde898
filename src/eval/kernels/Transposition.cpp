#include "eval/kernels/Transposition.h"

#include <array>

namespace graphkiln::eval {
namespace {

using Quad [[gnu::vector_size(16), gnu::aligned(4)]] = uint32_t;

void transposeQuads(const Strip<uint32_t> &strip) {
  auto load = [&](int64_t i) { return *reinterpret_cast<const Quad *>(strip.at(0, i).from); };
  auto store = [&](int64_t i, Quad quad) { *reinterpret_cast<Quad *>(strip.at(i, 0).to) = quad; };
  Quad low01 = __builtin_shufflevector(load(0), load(1), 0, 4, 1, 5);
  Quad high01 = __builtin_shufflevector(load(0), load(1), 2, 6, 3, 7);
  Quad low23 = __builtin_shufflevector(load(2), load(3), 0, 4, 1, 5);
  Quad high23 = __builtin_shufflevector(load(2), load(3), 2, 6, 3, 7);
  store(0, __builtin_shufflevector(low01, low23, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(low01, low23, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(high01, high23, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(high01, high23, 2, 3, 6, 7));
}

#ifdef __x86_64__
/// Reads and writes each cache line once. The strides are too long for the processor to fetch the
/// next lines by itself.
[[gnu::target("avx512f")]] void transposeCacheLines(const Strip<uint32_t> &strip, bool hasNext) {
  using CacheLine [[gnu::vector_size(64)]] = uint32_t;
  constexpr int64_t count = wordsInCacheLine;
  std::array<CacheLine, count> lines;
  for (int64_t i = 0; i < count; ++i) {
    if (hasNext) {
      __builtin_prefetch(strip.at(0, count + i).from, 0, 2);
      __builtin_prefetch(strip.at(i, count).to, 1, 2);
    }
    __builtin_memcpy(&lines[i], strip.at(0, i).from, sizeof(CacheLine));
  }
  // Each round moves one bit of the column's index into the row's.
#pragma unroll
  for (int round = 0; round < 4; ++round) {
    std::array<CacheLine, count> before = lines;
#pragma unroll
    for (int64_t i = 0; i < count / 2; ++i) {
      CacheLine upper = before[i];
      CacheLine lower = before[i + count / 2];
      lines[2 * i] = __builtin_shufflevector(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                             6, 22, 7, 23);
      lines[2 * i + 1] = __builtin_shufflevector(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                                 13, 29, 14, 30, 15, 31);
    }
  }
  for (int64_t i = 0; i < count; ++i)
    __builtin_memcpy(strip.at(i, 0).to, &lines[i], sizeof(CacheLine));
}
#endif

} // namespace

int64_t transposeWords(const Strip<uint32_t> &strip, int64_t rows, [[maybe_unused]] bool hasNext) {
  int64_t row = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    for (; row + wordsInCacheLine <= rows; row += wordsInCacheLine)
      transposeCacheLines(strip.at(row, 0), hasNext);
#endif
  for (; row + 4 <= rows; row += 4)
    for (int64_t column = 0; column < wordsInCacheLine; column += 4)
      transposeQuads(strip.at(row, column));
  return row;
}

} // namespace graphkiln::eval
