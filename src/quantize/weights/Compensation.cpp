#include "quantize/weights/Rounding.h"
#include "support/Job.h"
#include "support/Parallel.h"

// Eigen otherwise blocks its products by the caches that it finds, which changes their last bits.
#define EIGEN_NO_CPUID
#include <Eigen/Cholesky>

namespace graphkiln::quantize {
namespace {

using Matrix = Eigen::MatrixXf;
using RowMajorView =
    Eigen::Map<const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

/// Rows that one task rounds, and columns whose errors are passed on in one product.
constexpr int64_t compensatedRowsPerTask = 256;
constexpr int64_t panelWidth = 64;

/// With the covariance of the inputs as L Lt, errors `e` cost |e L|^2. Going from the last column
/// to the first, each can cancel the term that the later ones have put in its place.
struct Feedback {
  /// Columns by rising variance, so that those that matter most have the most others to help.
  std::vector<int64_t> order;
  /// L, with each column divided by its diagonal element.
  Matrix weights;
};

std::optional<Feedback> feedbackFor(Matrix patches) {
  int64_t length = patches.cols();
  // Bias correction takes care of the mean.
  patches.rowwise() -= patches.colwise().mean().eval();
  Eigen::VectorXf variances = patches.colwise().squaredNorm();
  if (!variances.allFinite() || variances.mean() <= 0)
    return std::nullopt;
  Feedback feedback;
  llvm::append_range(feedback.order, llvm::seq(length));
  llvm::stable_sort(feedback.order,
                    [&](int64_t a, int64_t b) { return variances[a] < variances[b]; });
  Matrix sorted(patches.rows(), length);
  for (int64_t column = 0; column < length; ++column)
    sorted.col(column) = patches.col(feedback.order[column]);

  Matrix &covariance = feedback.weights;
  covariance.setZero(length, length);
  parallelFor(ceilDiv(length, compensatedRowsPerTask), [&](int64_t task, unsigned) {
    int64_t begin = task * compensatedRowsPerTask;
    int64_t width = std::min(compensatedRowsPerTask, length - begin);
    covariance.block(begin, begin, length - begin, width).noalias() =
        sorted.rightCols(length - begin).transpose() * sorted.middleCols(begin, width);
  });
  // Few patches show correlations that are not there, so they are trusted less.
  float distrust = 0.25F * static_cast<float>(length) / static_cast<float>(patches.rows());
  covariance.diagonal() = covariance.diagonal().array() * (1 + distrust) + 0.01F * variances.mean();
  if (Eigen::LLT<Eigen::Ref<Matrix>>(covariance).info() != Eigen::Success)
    return std::nullopt;
  for (int64_t column = 0; column < length; ++column)
    covariance.col(column) /= float{covariance(column, column)};
  return feedback;
}

void roundRows(const Feedback &feedback, const Tensor &rows, const Tensor &scales,
               WeightFormat format, int64_t first, int64_t count, const Tensor &stored) {
  int64_t length = rows.dim(1);
  int64_t blocks = scales.dim(1);
  const float *weights = rows.values<float>().data() + first * length;
  const float *rowScales = scales.values<float>().data() + first * blocks;
  int8_t *integers = stored.mutableValues<int8_t>().data() + first * length;
  Matrix errors(count, length);
  for (int64_t end = length; end > 0; end -= panelWidth) {
    throwIfCancelled();
    int64_t begin = std::max<int64_t>(end - panelWidth, 0);
    Matrix carried = errors.rightCols(length - end) *
                     feedback.weights.block(end, begin, length - end, end - begin);
    for (int64_t k = end - 1; k >= begin; --k) {
      int64_t column = feedback.order[k];
      int64_t block = column / (length / blocks);
      for (int64_t row = 0; row < count; ++row) {
        float weight = weights[row * length + column];
        float scale = rowScales[row * blocks + block];
        float step = nearestStep((weight + carried(row, k - begin)) / scale, format.lowest(),
                                 format.highest());
        integers[row * length + column] = static_cast<int8_t>(step);
        errors(row, k) = weight - step * scale;
      }
      for (int64_t earlier = begin; earlier < k; ++earlier)
        carried.col(earlier - begin) += feedback.weights(k, earlier) * errors.col(k);
    }
  }
}

} // namespace

void roundWithCompensation(const Tensor &rows, const Tensor &scales, WeightFormat format,
                           const Tensor &patches, const Tensor &stored) {
  int64_t length = rows.dim(1);
  int64_t groups = patches.dim(1) / length;
  int64_t rowsPerGroup = rows.dim(0) / groups;
  RowMajorView allPatches(patches.values<float>().data(), patches.dim(0), patches.dim(1));
  for (int64_t group = 0; group < groups; ++group) {
    std::optional<Feedback> feedback = feedbackFor(allPatches.middleCols(group * length, length));
    if (!feedback)
      continue;
    parallelFor(ceilDiv(rowsPerGroup, compensatedRowsPerTask), [&](int64_t task, unsigned) {
      int64_t begin = task * compensatedRowsPerTask;
      roundRows(*feedback, rows, scales, format, group * rowsPerGroup + begin,
                std::min(compensatedRowsPerTask, rowsPerGroup - begin), stored);
    });
  }
}

} // namespace graphkiln::quantize
