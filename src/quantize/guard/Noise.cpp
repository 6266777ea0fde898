#include "quantize/guard/Noise.h"

#include <cmath>

namespace graphkiln::quantize {
namespace {

data::Energies energiesOf(const Tensor &expected, const Tensor &actual) {
  if (expected.shape() != actual.shape()) {
    double all = std::max(energiesOf(expected, expected).signalEnergy, 1.0);
    return {all, all};
  }
  data::Energies energies;
  if (isFloat(expected.dtype())) {
    Tensor wanted = expected.convertedTo(DType::Float32), got = actual.convertedTo(DType::Float32);
    for (auto [value, reference] : llvm::zip(got.values<float>(), wanted.values<float>()))
      energies.addPair(value, reference);
    return energies;
  }
  auto size = static_cast<double>(expected.size());
  if (!isInteger(expected.dtype()) && expected.dtype() != DType::Bool)
    return {size, expected == actual ? 0 : size};
  for (auto [wanted, got] : llvm::zip(expected.toInts(), actual.toInts()))
    energies.addPair(wanted == got ? 1 : 0, 1);
  return energies;
}

double boundedSqnr(const data::Energies &energies) {
  return std::clamp(energies.sqnr(), -Noise::largestSqnr, Noise::largestSqnr);
}

} // namespace

void Noise::add(const Tensor &expected, const Tensor &actual) {
  auto [signal, error] = energiesOf(expected, actual);
  ++count;
  total.signalEnergy += signal;
  total.noiseEnergy += error;
  signalSquares += signal * signal;
  errorSquares += error * error;
  products += signal * error;
}

double Noise::ratio() const {
  return total.noiseEnergy == 0 ? 0 : std::min(total.noiseEnergy / total.signalEnergy, 1e20);
}

double Noise::sqnr() const { return boundedSqnr(total); }

double Noise::cautiousSqnr() const {
  if (count < 2 || total.signalEnergy == 0 || !isFinite())
    return sqnr();
  // The standard error of a ratio of sums, from each sample's `error - ratio * signal`.
  double r = ratio();
  double residuals = std::max(errorSquares - 2 * r * products + r * r * signalSquares, 0.0);
  auto n = static_cast<double>(count);
  return boundedSqnr(
      {total.signalEnergy, total.noiseEnergy + 2 * std::sqrt(residuals * n / (n - 1))});
}

} // namespace graphkiln::quantize
