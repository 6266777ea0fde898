#include "quantize/guard/Noise.h"

#include <cmath>

namespace graphkiln::quantize {
namespace {

data::Energies energiesOf(const Tensor &expected, const Tensor &actual) {
  if (expected.shape() != actual.shape()) {
    double all = std::max(energiesOf(expected, expected).signalEnergy, 1.0);
    return {all, all};
  }
  if (expected.dtype() != DType::Float32 || actual.dtype() != DType::Float32)
    return data::deviationOf(actual, expected);
  data::Energies energies;
  for (auto [value, reference] : llvm::zip(actual.values<float>(), expected.values<float>()))
    energies.addPair(value, reference);
  return energies;
}

double boundedSqnr(const data::Energies &energies) {
  return std::clamp(energies.sqnr(), -Noise::largestSqnr, Noise::largestSqnr);
}

} // namespace

void Noise::add(const Tensor &expected, const Tensor &actual) { add(energiesOf(expected, actual)); }

void Noise::add(const data::Energies &energies) {
  auto [signal, error] = energies;
  ++count;
  total.signalEnergy += signal;
  total.noiseEnergy += error;
  signalSquares += signal * signal;
  errorSquares += error * error;
  products += signal * error;
}

void Noise::addChoices(double wrong, double all) {
  isOfChoices = true;
  add({all, wrong});
}

void Noise::noteValues(const Tensor &expected, const Tensor &actual) {
  data::Energies sums = ofValues.value_or(data::Energies()), own = energiesOf(expected, actual);
  ofValues = {sums.signalEnergy + own.signalEnergy, sums.noiseEnergy + own.noiseEnergy};
}

double Noise::literalSqnr() const { return boundedSqnr(ofValues.value_or(total)); }

std::optional<double> Noise::agreement() const {
  if (!isOfChoices)
    return std::nullopt;
  return total.noiseEnergy == 0 ? 100 : 100 - 100 * total.noiseEnergy / total.signalEnergy;
}

double Noise::ratio() const {
  double share = total.noiseEnergy == 0 ? 0 : total.noiseEnergy / total.signalEnergy;
  return std::min(isOfChoices ? share * share : share, 1e20);
}

double Noise::sqnr() const { return boundedSqnr({1, ratio()}); }

double Noise::cautiousSqnr() const {
  if (count < 2 || total.signalEnergy == 0 || !isFinite() || isOfChoices)
    return sqnr();
  // The standard error of a ratio of sums, from each sample's `error - ratio * signal`.
  double r = ratio();
  double residuals = std::max(errorSquares - 2 * r * products + r * r * signalSquares, 0.0);
  auto n = static_cast<double>(count);
  return boundedSqnr(
      {total.signalEnergy, total.noiseEnergy + 2 * std::sqrt(residuals * n / (n - 1))});
}

} // namespace graphkiln::quantize
