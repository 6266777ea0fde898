// Measuring the divergence of each matrix on its own would take a run of the model for each. The
// divergence of all layers together is instead shared out by the noise that each matrix adds to the
// residual. Only the table and the head are measured alone.

#include "language/Quantizer.h"
#include "support/Job.h"

namespace graphkiln::language {
namespace {

using quantize::Precision;
using Harms = std::map<std::string, double>;

constexpr int64_t weighingTokens = 512;
/// Of the matrices' bytes.
constexpr double mostGrowth = 0.125;

double noiseBetween(const Tensor &exact, const Tensor &noisy) {
  double sum = 0;
  std::vector<float> difference(exact.dim(1));
  for (int64_t row = 0; row < exact.dim(0); ++row) {
    std::ranges::transform(rowOf(exact, row), rowOf(noisy, row), difference.begin(), std::minus());
    sum += sumOfSquares(difference) / (sumOfSquares(rowOf(exact, row)) + 1e-30);
  }
  return sum;
}

bool isOpen(const Plan &plan, const Matrix &matrix) {
  const Plan::Choice &choice = plan.choices.at(matrix.name);
  return choice.precision == Precision::Int4 && !choice.isFixed;
}

Harms harmsInLayers(const Decoder &model, const Samples &samples, const Plan &plan) {
  Harms harms;
  Forward exact(model, samples.texts), allRounded = exact;
  for (auto [layer, block] : llvm::enumerate(model.blocks)) {
    reportProgress("weighing layers", static_cast<int64_t>(layer) + 1, std::ssize(model.blocks));
    Block rounded = block;
    for (auto [opening, closing] :
         {std::pair(Stage::Attend, Stage::Merge), {Stage::Expand, Stage::Contract}}) {
      Forward before = exact;
      exact.run(block, layer, opening);
      Forward between = exact;
      exact.run(block, layer, closing);
      for (Stage stage : {opening, closing}) {
        for (Role role : rolesOf(stage)) {
          if (!isOpen(plan, block[role]))
            continue;
          Block changed = block;
          changed[role] = rounded[role] = plan.stored(block[role]);
          Forward trial = stage == opening ? before : between;
          if (stage == opening)
            trial.run(changed, layer, opening);
          trial.run(changed, layer, closing);
          harms[block[role].name] = noiseBetween(exact.residual, trial.residual);
        }
        allRounded.run(rounded, layer, stage);
      }
    }
  }
  double noise = llvm::sum_of(llvm::make_second_range(harms), 1e-30);
  // Compensation later removes about this much.
  constexpr double remainingShare = 0.4;
  double kl = remainingShare * divergence(model, samples, model, allRounded.inputOfHead()).kl;
  for (auto &[name, harm] : harms)
    harm *= kl / noise;
  return harms;
}

double bytesOf(const Matrix &matrix, const Plan &plan) {
  quantize::WeightFormat format = plan.formatOf(matrix);
  double bits = bitWidth(format.storage) +
                (format.blockSize != 0 ? 16.0 / static_cast<double>(format.blockSize) : 0);
  return static_cast<double>(matrix.values.size()) * bits / 8;
}

} // namespace

void raiseSensitive(const Decoder &given, const Samples &all, Plan &plan) {
  Phase phase("weigh");
  size_t count = 1;
  while (count < all.texts.size() && all.slice(0, count).tokens() < weighingTokens)
    ++count;
  Samples samples = all.slice(0, count);
  Harms harms = harmsInLayers(given, samples, plan);
  Decoder model = given;
  for (Matrix *end : {&model.table, &model.ownHead}) {
    if (!end->values || !isOpen(plan, *end))
      continue;
    Matrix original = std::exchange(*end, end == &model.head() ? roundedHead(model, all, plan)
                                                               : plan.stored(*end));
    Tensor states = end == &model.table ? Forward(model, samples.texts).runAll() : samples.states;
    harms[end->name] = divergence(given, samples, model, states).kl;
    *end = original;
  }

  std::vector<Matrix *> matrices = model.matrices();
  double bytes = 0;
  for (const Matrix *matrix : matrices)
    bytes += bytesOf(*matrix, plan);
  llvm::erase_if(matrices,
                 [&](const Matrix *matrix) { return !std::isfinite(harms[matrix->name]); });
  auto density = [&](const Matrix *matrix) { return harms[matrix->name] / bytesOf(*matrix, plan); };
  llvm::stable_sort(matrices,
                    [&](const Matrix *a, const Matrix *b) { return density(a) > density(b); });
  double meanDensity = llvm::sum_of(llvm::make_second_range(harms), 0.0) / bytes,
         room = mostGrowth * bytes;
  for (const Matrix *matrix : matrices) {
    double growth = static_cast<double>(matrix->values.size()) - bytesOf(*matrix, plan);
    if (density(matrix) > meanDensity && growth <= room) {
      room -= growth;
      plan.choices[matrix->name] = {.precision = Precision::Dynamic, .wasRaised = true};
    }
  }
}

} // namespace graphkiln::language
