#include "quantize/weights/Compensation.h"

#include "eval/MatrixProduct.h"
#include "eval/kernels/Vectorize.h"
#include "support/Job.h"
#include "support/Parallel.h"

namespace graphkiln::quantize {
namespace {

using eval::Into;
using eval::MatrixView;
using eval::rowsOf;

/// Rows that one task rounds, and columns whose errors are passed on without a matrix product.
constexpr int64_t compensatedRowsPerTask = 256;
constexpr int64_t panelWidth = 24;

/// Halves on a multiple of `panelWidth`.
int64_t firstHalfOf(int64_t length) { return ceilDiv(length / 2, panelWidth) * panelWidth; }

void addMultiple(float *__restrict sum, const float *__restrict term, float weight, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    sum[i] += weight * term[i];
}

/// Replaces `x`, whose rows are dense, by the solution of `lower * solution = x`.
void solveLower(MatrixView lower, MatrixView x) {
  if (x.rows <= panelWidth) {
    eval::withWideVectors([&] {
      for (int64_t row = 0; row < x.rows; ++row) {
        for (int64_t earlier = 0; earlier < row; ++earlier)
          addMultiple(&x(row, 0), &x(earlier, 0), -lower(row, earlier), x.columns);
        for (float pivot = lower(row, row); float &value : MutableArrayRef(&x(row, 0), x.columns))
          value /= pivot;
      }
    });
    return;
  }
  int64_t half = firstHalfOf(x.rows), rest = x.rows - half;
  MatrixView top = x.block(0, 0, half, x.columns), bottom = x.block(half, 0, rest, x.columns);
  solveLower(lower.block(0, 0, half, half), top);
  multiply(lower.block(half, 0, rest, half), top, bottom, Into::Subtract);
  solveLower(lower.block(half, half, rest, rest), bottom);
}

/// Cholesky's factor, in the place of the lower triangle, whose columns are dense.
bool factorize(MatrixView m) {
  if (m.rows <= panelWidth) {
    for (int64_t k = 0; k < m.rows; ++k) {
      for (int64_t earlier = 0; earlier < k; ++earlier)
        addMultiple(&m(k, k), &m(k, earlier), -m(k, earlier), m.rows - k);
      if (!(m(k, k) > 0))
        return false;
      for (float root = std::sqrt(m(k, k)); float &value : MutableArrayRef(&m(k, k), m.rows - k))
        value /= root;
    }
    return true;
  }
  int64_t half = firstHalfOf(m.rows), rest = m.rows - half;
  MatrixView corner = m.block(0, 0, half, half), below = m.block(half, 0, rest, half);
  if (!factorize(corner))
    return false;
  solveLower(corner, below.transposed());
  multiply(below, below.transposed(), m.block(half, half, rest, rest), Into::Subtract, true);
  return factorize(m.block(half, half, rest, rest));
}

/// Some rows of a matrix, turned so that each of its columns is dense, and in rounding order.
struct CompensatedRows {
  MatrixView lower;
  WeightFormat format;
  MatrixView weights, scales;
  /// Until a column is rounded, what the later ones have put in its place. Then its error.
  MatrixView carried;

  /// Leaves the integers in `weights`.
  void round(int64_t begin, int64_t end) const {
    int64_t count = weights.columns;
    if (end - begin > panelWidth) {
      int64_t middle = begin + firstHalfOf(end - begin);
      round(middle, end);
      multiply(lower.block(middle, begin, end - middle, middle - begin).transposed(),
               carried.block(middle, 0, end - middle, count),
               carried.block(begin, 0, middle - begin, count), Into::Add);
      return round(begin, middle);
    }
    eval::withWideVectors([&, lowest = format.lowest(), highest = format.highest()] {
      for (int64_t k = end - 1; k >= begin; --k) {
        float *__restrict weight = &weights(k, 0), *__restrict error = &carried(k, 0);
        const float *scale = &scales(k, 0), share = 1 / lower(k, k);
        for (int64_t i = 0; i < count; ++i) {
          float step = nearestStep((weight[i] + error[i] * share) / scale[i], lowest, highest);
          error[i] = weight[i] - step * scale[i];
          weight[i] = step;
        }
        for (int64_t earlier = begin; earlier < k; ++earlier)
          addMultiple(&carried(earlier, 0), error, lower(k, earlier), count);
      }
    });
  }
};

/// Some columns, less their means.
Tensor centredColumns(MatrixView part) {
  std::vector<double> sums(part.columns);
  for (int64_t row = 0; row < part.rows; ++row)
    for (int64_t column = 0; column < part.columns; ++column)
      sums[column] += part(row, column);
  Tensor centred = Tensor::allocate(DType::Float32, {part.rows, part.columns});
  MatrixView view(centred);
  for (int64_t row = 0; row < part.rows; ++row)
    for (int64_t column = 0; column < part.columns; ++column)
      view(row, column) =
          part(row, column) - static_cast<float>(sums[column] / static_cast<double>(part.rows));
  return centred;
}

} // namespace

std::optional<Compensation> Compensation::of(const Tensor &inputs, ArrayRef<float> ownCosts) {
  MatrixView given(inputs);
  int64_t length = given.columns;
  std::vector<float> energies(length);
  for (int64_t row = 0; row < given.rows; ++row)
    for (int64_t column = 0; column < length; ++column)
      energies[column] += given(row, column) * given(row, column);
  float mean = std::accumulate(energies.begin(), energies.end(), 0.0F) / static_cast<float>(length);
  if (!std::isnormal(mean))
    return std::nullopt;
  Compensation made;
  llvm::append_range(made.order, llvm::seq(length));
  llvm::stable_sort(made.order, [&](int64_t a, int64_t b) { return energies[a] < energies[b]; });
  Tensor ordered = Tensor::allocate(DType::Float32, inputs.shape());
  MatrixView sorted(ordered);
  for (int64_t row = 0; row < given.rows; ++row)
    for (int64_t column = 0; column < length; ++column)
      sorted(row, column) = given(row, made.order[column]);

  made.factor = Tensor::zeros(DType::Float32, {length, length});
  MatrixView moments = MatrixView(made.factor).transposed();
  multiply(sorted.transposed(), sorted, moments, Into::Assign, true);
  // Few samples show correlations that are not there, so they are trusted less.
  float distrust = 0.25F * static_cast<float>(length) / static_cast<float>(given.rows);
  for (auto [k, column] : llvm::enumerate(made.order)) {
    float &diagonal = moments(static_cast<int64_t>(k), static_cast<int64_t>(k));
    diagonal =
        diagonal * (1 + distrust) + (0.01F + (ownCosts.empty() ? 0 : ownCosts[column])) * mean;
  }
  return factorize(moments) ? std::optional(std::move(made)) : std::nullopt;
}

std::vector<float> Compensation::importance() const {
  MatrixView lower(factor);
  std::vector<float> costs(order.size());
  for (int64_t k = 0; k < lower.rows; ++k)
    costs[order[k]] = lower(k, k) * lower(k, k);
  return costs;
}

void Compensation::round(const Tensor &rows, const Tensor &scales, WeightFormat format,
                         const Tensor &stored, const Tensor &shortfall) const {
  int64_t length = rows.dim(1), blockSize = length / scales.dim(1);
  parallelFor(ceilDiv(rows.dim(0), compensatedRowsPerTask), [&](int64_t task, unsigned) {
    throwIfCancelled();
    int64_t first = task * compensatedRowsPerTask;
    int64_t count = std::min(compensatedRowsPerTask, rows.dim(0) - first);
    auto turned = [&](const Tensor &matrix, int64_t sharers) {
      Tensor result = Tensor::allocate(DType::Float32, {length, count});
      MatrixView from(matrix), to(result);
      for (int64_t k = 0; k < length; ++k)
        for (int64_t row = 0, column = order[k] / sharers; row < count; ++row)
          to(k, row) = from(first + row, column);
      return result;
    };
    Tensor weights = turned(rows, 1), ownScales = turned(scales, blockSize);
    Tensor carried =
        shortfall ? turned(shortfall, 1) : Tensor::zeros(DType::Float32, {length, count});
    CompensatedRows work{MatrixView(factor).transposed(), format, weights, ownScales, carried};
    if (shortfall)
      solveLower(work.lower, carried);
    work.round(0, length);
    int8_t *integers = stored.mutableValues<int8_t>().data() + first * length;
    for (int64_t k = 0; k < length; ++k)
      for (int64_t row = 0; row < count; ++row)
        integers[row * length + order[k]] = static_cast<int8_t>(work.weights(k, row));
  });
}

void roundWithCompensation(const Tensor &rows, const Tensor &scales, WeightFormat format,
                           const Tensor &patches, const Tensor &stored) {
  int64_t length = rows.dim(1);
  int64_t groups = patches.dim(1) / length;
  int64_t count = rows.dim(0) / groups;
  for (int64_t group = 0; group < groups; ++group) {
    // Bias correction takes care of the mean.
    Tensor inputs =
        centredColumns(MatrixView(patches).block(0, group * length, patches.dim(0), length));
    if (std::optional<Compensation> compensation = Compensation::of(inputs))
      compensation->round(rowsOf(rows, group * count, count), rowsOf(scales, group * count, count),
                          format, rowsOf(stored, group * count, count));
  }
}

} // namespace graphkiln::quantize
