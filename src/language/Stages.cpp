// The float model and the rounded one run side by side. Each matrix is rounded to give what the
// float one gives, from the inputs that it will really get, so it also makes up for earlier errors.

#include "language/Quantizer.h"
#include "support/Job.h"

namespace graphkiln::language {
namespace {

using eval::MatrixView;
using quantize::Compensation;

/// `(a - b) * weights`, with a weight for each row. `b` may be absent.
Tensor weighedDifference(const Tensor &a, const Tensor &b, ArrayRef<float> weights,
                         float common = 1) {
  Tensor result = Tensor::allocate(DType::Float32, a.shape());
  forEachRow(a, [&](int64_t row) {
    const float *from = rowOf(a, row).data(), *less = b ? rowOf(b, row).data() : nullptr;
    for (auto [i, value] : llvm::enumerate(rowOf(result, row)))
      value = (from[i] - (less ? less[i] : 0)) * (weights[row] * common);
  });
  return result;
}

/// An error counts for less where the residual is large, as a first token's is by far.
std::vector<float> tokenWeights(const Tensor &residual, bool isAddedTo) {
  std::vector<float> weights(residual.dim(0), 1);
  for (int64_t row = 0; isAddedTo && row < residual.dim(0); ++row)
    weights[row] =
        1 / std::sqrt(sumOfSquares(rowOf(residual, row)) / static_cast<float>(residual.dim(1)) +
                      1e-12F);
  return weights;
}

Tensor crossProducts(const Tensor &a, const Tensor &b) {
  Tensor result = Tensor::allocate(DType::Float32, {a.dim(1), b.dim(1)});
  multiply(MatrixView(a).transposed(), b, result);
  return result;
}

void roundStage(const Block &original, Block &block, size_t layer, Stage stage, Forward &exact,
                Forward &rounded, const Plan &plan) {
  // Making up for all of an earlier error would fit the noise of the samples too.
  constexpr float share = 0.6F;
  Tensor wanted = exact.inputOf(original, stage), input = rounded.inputOf(block, stage);
  Tensor earlier = exact.residual;
  exact.run(original, layer, stage, wanted);
  bool isAddedTo =
      (stage == Stage::Merge || stage == Stage::Contract) && !block.afterAttention.values;
  std::vector<float> weights = tokenWeights(exact.residual, isAddedTo);
  Tensor seen = asKernelReads(input);
  Tensor lacking = weighedDifference(std::exchange(wanted, {}), seen, weights, share);
  seen = weighedDifference(seen, {}, weights);
  Tensor drift = crossProducts(std::exchange(lacking, {}), seen);
  std::optional<Compensation> compensation = Compensation::of(seen);
  for (Role role : rolesOf(stage)) {
    const Matrix &matrix = original[role];
    Tensor shortfall =
        isAddedTo
            ? crossProducts(weighedDifference(earlier, rounded.residual, weights, share), seen)
            : Tensor::zeros(DType::Float32, matrix.values.shape());
    multiply(realRows(matrix, 0, matrix.outputs()), drift, shortfall, eval::Into::Add);
    bool isUsable = compensation && quantize::rangeOf(shortfall.values<float>()).isFinite();
    block[role] = plan.stored(matrix, isUsable ? Guidance{&*compensation, shortfall} : Guidance());
  }
  rounded.run(block, layer, stage, input);
}

/// A table that is also looked up in has errors that nothing can make up for.
std::vector<float> lookupCosts(const Decoder &model) {
  constexpr float shareOfHead = 0.1F;
  std::vector<float> costs(model.hidden, 1);
  if (model.ofTable.values)
    llvm::transform(model.ofTable.values.values<float>(), costs.begin(),
                    [](float x) { return x * x; });
  float mean = llvm::sum_of(costs, 0.0F) / static_cast<float>(costs.size());
  for (float &cost : costs)
    cost *= shareOfHead / mean;
  return costs;
}

} // namespace

Matrix roundedHead(const Decoder &model, const Samples &samples, const Plan &plan) {
  auto compensation =
      Compensation::of(samples.states, model.isTied ? lookupCosts(model) : std::vector<float>());
  return plan.stored(model.head(), {compensation ? &*compensation : nullptr});
}

Decoder roundByStage(const Decoder &model, const Samples &samples, const Plan &plan) {
  Phase phase("round");
  Decoder result = model;
  result.head() = roundedHead(model, samples, plan);
  if (!model.isTied)
    result.table = plan.stored(model.table);
  Forward exact(model, samples.texts), rounded(result, samples.texts);
  for (auto [layer, block] : llvm::enumerate(result.blocks)) {
    reportProgress("rounding layers", static_cast<int64_t>(layer), std::ssize(model.blocks));
    for (Stage stage : allStages)
      roundStage(model.blocks[layer], block, layer, stage, exact, rounded, plan);
  }
  reportProgress("rounding layers", std::ssize(model.blocks), std::ssize(model.blocks));
  return result;
}

} // namespace graphkiln::language
