#include "language/Smoothing.h"

#include "support/Job.h"

#include <mutex>

namespace graphkiln::language {
namespace {

using Channels = std::vector<float>;

/// Each row counts alike, since each gets a scale of its own.
void addEnergies(Channels &sums, const Tensor &rows) {
  sums.resize(rows.dim(1));
  for (int64_t row = 0; row < rows.dim(0); ++row) {
    ArrayRef<float> values = rowOf(rows, row);
    float total = sumOfSquares(values);
    for (size_t i = 0; std::isnormal(total) && i < sums.size(); ++i)
      sums[i] += values[i] * values[i] * (1 / total);
  }
}

Channels columnEnergies(ArrayRef<Matrix *> matrices) {
  Channels sums(matrices.front()->inputs());
  for (const Matrix *matrix : matrices) {
    std::mutex mutex;
    std::map<int64_t, Channels> parts;
    forEachPart(*matrix, [&](int64_t first, const Tensor &rows) {
      Channels own;
      addEnergies(own, rows);
      std::scoped_lock lock(mutex);
      parts[first] = std::move(own);
    });
    for (const auto &[first, part] : parts)
      llvm::transform(sums, sums.begin(),
                      [next = part.begin()](float sum) mutable { return sum + *next++; });
  }
  return sums;
}

/// Around 1. A channel that was quiet in the samples may not always be.
Channels relative(Channels energies, float floor) {
  Channels sorted = energies;
  llvm::sort(sorted);
  float typical = std::max(sorted[sorted.size() / 2], 1e-6F * sorted.back());
  for (float &energy : energies)
    energy = std::isnormal(typical) ? std::max(energy / typical, floor) : 1;
  return energies;
}

/// The product of the energies of inputs and of weights is least where each channel has equal
/// shares.
Channels balancingFactors(const Channels &ofInputs, const Channels &ofWeights) {
  constexpr float reach = 32;
  Channels factors = relative(ofInputs, 0.25F);
  for (auto [factor, weight] : llvm::zip(factors, relative(ofWeights, 0.01F)))
    factor = std::clamp(std::pow(factor / weight, 0.25F), 1 / reach, reach);
  return factors;
}

/// An absent tensor counts as ones.
void divide(Tensor &tensor, ArrayRef<int64_t> shape, ArrayRef<float> factors) {
  Tensor result = Tensor::allocate(DType::Float32, shape);
  for (auto [i, value] : llvm::enumerate(result.mutableValues<float>()))
    value = (tensor ? tensor.values<float>()[i] : 1) / factors[i % factors.size()];
  tensor = result;
}

void divideRows(Matrix &matrix, ArrayRef<float> factors) {
  divide(matrix.scales, {matrix.outputs(), 1}, factors);
  if (matrix.bias)
    divide(matrix.bias, matrix.outputs(), factors);
}

void setColumns(ArrayRef<Matrix *> matrices, ArrayRef<float> factors) {
  for (Matrix *matrix : matrices)
    matrix->columnScales = Tensor::from<float>(matrix->inputs(), factors);
}

/// Heads that share their values must share their factors.
Channels valueFactors(const Decoder &model, const Channels &ofInputs, Matrix &merge) {
  size_t size = model.headSize, group = model.heads / model.keyHeads;
  auto sourceOf = [&](size_t channel) { return channel / size / group * size + channel % size; };
  auto pooled = [&](const Channels &all) {
    Channels sums(all.size() / group);
    for (auto [channel, energy] : llvm::enumerate(all))
      sums[sourceOf(channel)] += energy;
    return sums;
  };
  Channels factors = balancingFactors(pooled(ofInputs), pooled(columnEnergies(&merge)));
  Channels spread;
  for (size_t channel = 0; channel < ofInputs.size(); ++channel)
    spread.push_back(factors[sourceOf(channel)]);
  setColumns(&merge, spread);
  return factors;
}

} // namespace

void Smoother::observe(size_t layer, Stage stage, const Tensor &input) {
  addEnergies(energies[layer * allStages.size() + static_cast<size_t>(stage)], input);
}

Tensor Smoother::smooth(Decoder &model, const Tensor &states) const {
  Phase phase("smooth");
  auto balance = [](const Channels &ofInputs, ArrayRef<Matrix *> readers) {
    Channels factors = balancingFactors(ofInputs, columnEnergies(readers));
    setColumns(readers, factors);
    return factors;
  };
  using enum Role;
  for (auto [layer, block] : llvm::enumerate(model.blocks)) {
    reportProgress("smoothing", static_cast<int64_t>(layer) + 1, std::ssize(model.blocks));
    const Channels *seen = &energies[layer * allStages.size()];
    divide(block.beforeAttention.values, model.hidden,
           balance(seen[0], {&block[Query], &block[Key], &block[Val]}));
    divideRows(block[Val], valueFactors(model, seen[1], block[Merge]));
    divide(block.beforeFeedForward.values, model.hidden,
           balance(seen[2], {&block[GateIn], &block[Up]}));
    divideRows(block[Up], balance(seen[3], &block[Down]));
  }
  Channels ofStates;
  addEnergies(ofStates, states);
  Channels factors = balance(ofStates, &model.head());
  divide(model.beforeHead.values, model.hidden, factors);
  if (model.isTied)
    divide(model.ofTable.values, model.hidden, factors);
  Tensor result = states;
  divide(result, states.shape(), factors);
  return result;
}

} // namespace graphkiln::language
