#pragma once

// Products of float matrices whose bits depend neither on the width of the processor's vectors nor
// on the number of threads.

#include "support/Tensor.h"

namespace graphkiln::eval {

/// Floats that something else owns.
struct MatrixView {
  MatrixView(float *data, int64_t rows, int64_t columns, int64_t rowStride,
             int64_t columnStride = 1)
      : data(data), rows(rows), columns(columns), rowStride(rowStride), columnStride(columnStride) {
  }
  MatrixView(const Tensor &matrix)
      : MatrixView(matrix.mutableValues<float>().data(), matrix.dim(0), matrix.dim(1),
                   matrix.dim(1)) {}

  float &operator()(int64_t row, int64_t column) const {
    return data[row * rowStride + column * columnStride];
  }
  MatrixView transposed() const { return {data, columns, rows, columnStride, rowStride}; }
  MatrixView block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    return {data + row * rowStride + column * columnStride, height, width, rowStride, columnStride};
  }

  float *data;
  int64_t rows, columns, rowStride, columnStride;
};

/// Of a matrix of any type. It shares the bytes.
Tensor rowsOf(const Tensor &matrix, int64_t first, int64_t count);

enum class Into : uint8_t { Assign, Add, Subtract };

/// Fills `part` with the elements of the left matrix from `row` and `column` on. Its rows are
/// dense.
using PartLoader = function_ref<void(int64_t row, int64_t column, MatrixView part)>;

/// `result = left * right`, or added to it. With `isLowerEnough`, elements above the diagonal may
/// be left as they are.
void multiply(PartLoader left, MatrixView right, MatrixView result, Into into = Into::Assign,
              bool isLowerEnough = false);
void multiply(MatrixView left, MatrixView right, MatrixView result, Into into = Into::Assign,
              bool isLowerEnough = false);

} // namespace graphkiln::eval
