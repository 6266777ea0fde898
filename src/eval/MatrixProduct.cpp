#include "eval/MatrixProduct.h"

#include "support/Job.h"
#include "support/Parallel.h"

#include <cstring>

namespace graphkiln::eval {
namespace {

/// The right matrix is packed in panels of columns, for one run of the depth at a time.
constexpr int64_t productPanel = 32, productDepth = 768;
constexpr int64_t productStrip = 12;
constexpr int64_t productTaskRows = 8 * productStrip, productTaskColumns = 32 * productPanel;
/// Keeps the rows of a strip in different sets of the cache.
constexpr int64_t productStripStride = productDepth + 16;
/// Multiply-adds for which threads are worth starting.
constexpr int64_t productOfThreads = 1 << 24;

using ProductTile = float[productStrip][productPanel];

/// Each sum takes its terms in order, however the tile is cut to fit the registers.
template <int Rows, int Lanes, bool IsFused>
[[gnu::always_inline]] inline void sumTile(const float *strip, const float *panel, int64_t depth,
                                           ProductTile &tile) {
  using Floats = float __attribute__((ext_vector_type(Lanes)));
  for (int64_t row = 0; row < productStrip; row += Rows) {
    for (int64_t column = 0; column < productPanel; column += int64_t{2} * Lanes) {
      Floats sums[Rows][2] = {};
      for (int64_t k = 0; k < depth; ++k) {
        const auto *right = reinterpret_cast<const Floats *>(panel + k * productPanel + column);
#pragma unroll
        for (int i = 0; i < 2 * Rows; ++i) {
          Floats left = strip[(row + i / 2) * productStripStride + k];
          Floats &sum = sums[i / 2][i % 2];
          sum = IsFused ? __builtin_elementwise_fma(left, right[i % 2], sum)
                        : left * right[i % 2] + sum;
        }
      }
#pragma unroll
      for (int i = 0; i < 2 * Rows; ++i)
        std::memcpy(&tile[row + i / 2][column + int64_t{i % 2} * Lanes], &sums[i / 2][i % 2],
                    sizeof(Floats));
    }
  }
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] void sumTileAvx512(const float *strip, const float *panel, int64_t depth,
                                              ProductTile &tile) {
  sumTile<12, 16, true>(strip, panel, depth, tile);
}

[[gnu::target("avx2,fma")]] void sumTileAvx2(const float *strip, const float *panel, int64_t depth,
                                             ProductTile &tile) {
  sumTile<6, 8, true>(strip, panel, depth, tile);
}
#endif

void sumTileHere(const float *strip, const float *panel, int64_t depth, ProductTile &tile) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    return sumTileAvx512(strip, panel, depth, tile);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return sumTileAvx2(strip, panel, depth, tile);
  sumTile<6, 4, false>(strip, panel, depth, tile);
#else
  sumTile<6, 8, true>(strip, panel, depth, tile);
#endif
}

/// The rows of `to` are dense.
void copyMatrix(MatrixView from, MatrixView to) {
  if (from.columnStride == 1) {
    for (int64_t row = 0; row < to.rows; ++row)
      std::copy_n(&from(row, 0), to.columns, &to(row, 0));
    return;
  }
  constexpr int64_t run = 16;
  for (int64_t first = 0; first < to.columns; first += run)
    for (int64_t row = 0; row < to.rows; ++row)
      for (int64_t column = first; column < std::min(first + run, to.columns); ++column)
        to(row, column) = from(row, column);
}

void storeTile(const ProductTile &tile, MatrixView to, bool keeps, float sign) {
  auto store = [&](float &place, float sum) { place = (keeps ? place : 0) + sign * sum; };
  if (to.columnStride == 1) {
    for (int64_t row = 0; row < to.rows; ++row)
      for (int64_t column = 0; column < to.columns; ++column)
        store(to.data[row * to.rowStride + column], tile[row][column]);
    return;
  }
  for (int64_t column = 0; column < to.columns; ++column)
    for (int64_t row = 0; row < to.rows; ++row)
      store(to(row, column), tile[row][column]);
}

} // namespace

Tensor rowsOf(const Tensor &matrix, int64_t first, int64_t count) {
  size_t rowBytes = matrix.dim(1) * elementSize(matrix.dtype());
  return {matrix.dtype(),
          {count, matrix.dim(1)},
          matrix.bytes().slice(first * rowBytes, count * rowBytes)};
}

void multiply(PartLoader left, MatrixView right, MatrixView result, Into into, bool isLowerEnough) {
  bool isLarge = result.rows * result.columns * right.rows >= productOfThreads;
  auto forEach = [&](int64_t count, function_ref<void(int64_t, unsigned)> body) {
    if (isLarge)
      return parallelFor(count, body);
    for (int64_t i = 0; i < count; ++i)
      body(i, 0);
  };
  int64_t panelCount = ceilDiv(result.columns, productPanel);
  int64_t rowTasks = ceilDiv(result.rows, productTaskRows);
  Tensor panels = Tensor::allocate(DType::Float32,
                                   {panelCount, std::min(right.rows, productDepth) * productPanel});
  Tensor strips = Tensor::allocate(
      DType::Float32, {isLarge ? availableThreads() : 1, productTaskRows * productStripStride});
  auto panelAt = [view = MatrixView(panels)](int64_t column) {
    return &view(column / productPanel, 0);
  };

  for (int64_t start = 0; start < right.rows; start += productDepth) {
    int64_t depth = std::min(productDepth, right.rows - start);
    auto pack = [&](int64_t index, unsigned) {
      int64_t column = index * productPanel,
              width = std::min(productPanel, result.columns - column);
      if (width < productPanel)
        std::fill_n(panelAt(column), depth * productPanel, 0);
      copyMatrix(right.block(start, column, depth, width),
                 {panelAt(column), depth, width, productPanel});
    };
    constexpr int64_t fewPanels = 8;
    if (panelCount > fewPanels)
      forEach(panelCount, pack);
    else
      llvm::for_each(llvm::seq(panelCount), [&](int64_t index) { pack(index, 0); });

    forEach(rowTasks * ceilDiv(result.columns, productTaskColumns), [&](int64_t task,
                                                                        unsigned worker) {
      int64_t top = task % rowTasks * productTaskRows, first = task / rowTasks * productTaskColumns;
      int64_t height = std::min(productTaskRows, result.rows - top);
      int64_t end = std::min(
          {first + productTaskColumns, result.columns, isLowerEnough ? top + height : INT64_MAX});
      if (end <= first)
        return;
      throwIfCancelled();
      MatrixView part(&MatrixView(strips)(worker, 0), height, depth, productStripStride);
      left(top, start, part);
      for (int64_t row = height; row % productStrip != 0; ++row)
        std::fill_n(&part(row, 0), depth, 0);
      alignas(64) ProductTile tile;
      for (int64_t column = first; column < end; column += productPanel) {
        for (int64_t row = 0; row < height; row += productStrip) {
          sumTileHere(&part(row, 0), panelAt(column), depth, tile);
          storeTile(tile,
                    result.block(top + row, column, std::min(productStrip, height - row),
                                 std::min(productPanel, result.columns - column)),
                    into != Into::Assign || start > 0, into == Into::Subtract ? -1 : 1);
        }
      }
    });
  }
}

void multiply(MatrixView left, MatrixView right, MatrixView result, Into into, bool isLowerEnough) {
  auto load = [&](int64_t row, int64_t column, MatrixView part) {
    copyMatrix(left.block(row, column, part.rows, part.columns), part);
  };
  multiply(load, right, result, into, isLowerEnough);
}

} // namespace graphkiln::eval
