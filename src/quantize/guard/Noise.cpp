#include "quantize/guard/Noise.h"

#include <cmath>

namespace graphkiln::quantize {
namespace {

struct Powers {
  double signal = 0, error = 0;
};

Powers floatPowers(ArrayRef<float> expected, ArrayRef<float> actual) {
  Powers powers;
  bool agreeBeyondNumbers = true;
  for (size_t i = 0; i < expected.size(); ++i) {
    double wanted = expected[i];
    double error = actual[i] - wanted;
    if (std::isfinite(error)) [[likely]] {
      powers.signal += wanted * wanted;
      powers.error += error * error;
    } else {
      agreeBeyondNumbers &= wanted == actual[i] || (std::isnan(wanted) && std::isnan(actual[i]));
    }
  }
  if (!agreeBeyondNumbers)
    powers.error += std::max(powers.signal, 1.0);
  return powers;
}

Powers powersOf(const Tensor &expected, const Tensor &actual) {
  if (expected.shape() != actual.shape()) {
    double all = std::max(powersOf(expected, expected).signal, 1.0);
    return {all, all};
  }
  if (isFloat(expected.dtype()))
    return floatPowers(expected.convertedTo(DType::Float32).values<float>(),
                       actual.convertedTo(DType::Float32).values<float>());
  auto size = static_cast<double>(expected.size());
  if (!isInteger(expected.dtype()) && expected.dtype() != DType::Bool)
    return {size, expected == actual ? 0 : size};
  Powers powers{size, 0};
  for (auto [wanted, got] : llvm::zip(expected.toInts(), actual.toInts()))
    powers.error += wanted != got ? 1 : 0;
  return powers;
}

double decibelsBelow(double ratio) {
  return std::clamp(-10 * std::log10(ratio), -Noise::largestSqnr, Noise::largestSqnr);
}

} // namespace

void Noise::add(const Tensor &expected, const Tensor &actual) {
  Powers powers = powersOf(expected, actual);
  ++count;
  signal += powers.signal;
  error += powers.error;
  signalSquares += powers.signal * powers.signal;
  errorSquares += powers.error * powers.error;
  products += powers.signal * powers.error;
}

double Noise::ratio() const { return error == 0 ? 0 : std::min(error / signal, 1e20); }

double Noise::sqnr() const { return decibelsBelow(ratio()); }

double Noise::cautiousSqnr() const {
  if (count < 2 || signal == 0)
    return sqnr();
  // The standard error of a ratio of sums, from each sample's `error - ratio * signal`.
  double r = ratio();
  double residuals = std::max(errorSquares - 2 * r * products + r * r * signalSquares, 0.0);
  auto n = static_cast<double>(count);
  return decibelsBelow(r + 2 * std::sqrt(residuals * n / (n - 1)) / signal);
}

} // namespace graphkiln::quantize
