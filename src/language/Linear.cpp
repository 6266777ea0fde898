#include "language/Linear.h"

#include "eval/kernels/ProductArithmetic.h"
#include "eval/kernels/Vectorize.h"
#include "support/Job.h"
#include "support/Parallel.h"

namespace graphkiln::language {
namespace {

using eval::MatrixView;

/// Without a branch or a call, so that it vectorises. The number must be finite.
float widenedHalf(int16_t bits) {
  auto spread = static_cast<uint32_t>(int32_t{bits}) << 13U & 0x8FFFE000U;
  return std::bit_cast<float>(spread) * 0x1p112F;
}

template <typename Stored, typename Widen>
void loadAs(const Matrix &matrix, int64_t top, int64_t left, MatrixView part, Widen widen) {
  int64_t length = matrix.inputs(), blocks = matrix.scales ? matrix.scales.dim(1) : 1;
  int64_t blockSize = length / blocks, width = part.columns, rowsLeft = matrix.outputs() - top;
  const Stored *values = matrix.values.values<Stored>().data() + top * length + left;
  const float *scales =
      matrix.scales ? matrix.scales.values<float>().data() + top * blocks : nullptr;
  const float *columns =
      matrix.columnScales ? matrix.columnScales.values<float>().data() + left : nullptr;
  eval::withWideVectors([=] {
    for (int64_t row = 0; row < part.rows; ++row) {
      const Stored *__restrict from = values + row * length;
      float *__restrict to = &part(row, 0);
      // The processor's own prefetching stops at the end of each page.
      constexpr int64_t rowsAhead = 4, line = 64 / sizeof(Stored);
      for (int64_t i = 0; row + rowsAhead < rowsLeft && i < width; i += line)
        __builtin_prefetch(from + rowsAhead * length + i);
      for (int64_t i = 0, block = left / blockSize; i < width; ++block) {
        float scale = scales ? scales[row * blocks + block] : 1;
        for (int64_t end = std::min(width, (block + 1) * blockSize - left); i < end; ++i)
          to[i] = widen(from[i]) * scale;
      }
      for (int64_t i = 0; columns && i < width; ++i)
        to[i] *= columns[i];
    }
  });
}

void loadPart(const Matrix &matrix, int64_t top, int64_t left, MatrixView part) {
  auto plain = [](auto value) { return static_cast<float>(value); };
  switch (matrix.values.dtype()) {
  case DType::Float32: return loadAs<float>(matrix, top, left, part, plain);
  case DType::Float16:
    return loadAs<int16_t>(matrix, top, left, part, [](int16_t bits) { return widenedHalf(bits); });
  case DType::BFloat16:
    return loadAs<uint16_t>(matrix, top, left, part, [](uint16_t bits) {
      return std::bit_cast<float>(uint32_t{bits} << 16U);
    });
  default: return loadAs<int8_t>(matrix, top, left, part, plain);
  }
}

/// The matrices of a small model are read too often to be worth giving back.
void release(const Matrix &matrix) {
  constexpr int64_t widestSmallModel = 1024;
  if (std::min(matrix.inputs(), matrix.outputs()) >= widestSmallModel)
    matrix.values.bytes().evict();
}

} // namespace

MutableArrayRef<float> rowOf(const Tensor &matrix, int64_t row) {
  int64_t length = matrix.shape().back();
  return matrix.mutableValues<float>().slice(row * length, length);
}

void forEachRow(const Tensor &matrix, function_ref<void(int64_t)> body) {
  constexpr int64_t elementsOfTask = 1 << 17;
  int64_t rows = matrix.dim(0), step = ceilDiv(elementsOfTask, matrix.dim(1));
  parallelFor(ceilDiv(rows, step), [&](int64_t task, unsigned) {
    for (int64_t row = task * step; row < std::min(rows, (task + 1) * step); ++row)
      body(row);
  });
}

Tensor realRows(const Matrix &matrix, int64_t first, int64_t count) {
  Tensor rows = Tensor::allocate(DType::Float32, {count, matrix.inputs()});
  loadPart(matrix, first, 0, rows);
  return rows;
}

void forEachPart(const Matrix &matrix, function_ref<void(int64_t, const Tensor &)> visit) {
  constexpr int64_t rowsOfPart = 256;
  parallelFor(ceilDiv(matrix.outputs(), rowsOfPart), [&](int64_t part, unsigned) {
    throwIfCancelled();
    int64_t first = part * rowsOfPart;
    visit(first, realRows(matrix, first, std::min(rowsOfPart, matrix.outputs() - first)));
  });
  release(matrix);
}

Tensor asKernelReads(const Tensor &x) { return eval::roundedToBytes(x, x.dim(1), true); }

Tensor project(const Matrix &matrix, const Tensor &x) {
  Tensor input = matrix.isQuantized() ? asKernelReads(x) : x;
  Tensor y = Tensor::allocate(DType::Float32, {x.dim(0), matrix.outputs()});
  if (matrix.bias)
    forEachRow(
        y, [&](int64_t row) { llvm::copy(matrix.bias.values<float>(), rowOf(y, row).begin()); });
  // The weights go on the left, where they are read along their rows and need no packing.
  multiply([&](int64_t top, int64_t left, MatrixView part) { loadPart(matrix, top, left, part); },
           MatrixView(input).transposed(), MatrixView(y).transposed(),
           matrix.bias ? eval::Into::Add : eval::Into::Assign);
  release(matrix);
  return y;
}

Matrix rounded(const Matrix &matrix, quantize::WeightFormat format, const Guidance &guidance) {
  int64_t length = matrix.inputs(), blocks = format.blockSize != 0 ? length / format.blockSize : 1;
  Matrix result{.name = matrix.name,
                .values = Tensor::allocate(format.storage, matrix.values.shape()),
                .scales = Tensor::allocate(DType::Float32, {matrix.outputs(), blocks}),
                .blockSize = format.blockSize,
                .bias = matrix.bias};
  const auto &[compensation, shortfall] = guidance;
  std::vector<float> importance =
      compensation ? compensation->importance() : std::vector<float>(length, 1);
  forEachPart(matrix, [&](int64_t first, const Tensor &rows) {
    int64_t count = rows.dim(0);
    Tensor scales = quantize::chooseScales(rows, format, importance);
    llvm::copy(scales.values<float>(), rowOf(result.scales, first).begin());
    Tensor stored = rowsOf(result.values, first, count);
    if (compensation)
      compensation->round(rows, scales, format, stored,
                          shortfall ? rowsOf(shortfall, first, count) : Tensor());
    else
      quantize::roundToNearest(rows, scales, format, stored);
  });
  return result;
}

} // namespace graphkiln::language
