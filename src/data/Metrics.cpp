#include "data/Metrics.h"

namespace graphkiln::data {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A complex number gives two.
std::vector<double> numbersOf(const Tensor &tensor) {
  if (!isComplex(tensor.dtype()))
    return tensor.toDoubles();
  DType part = tensor.dtype() == DType::Complex64 ? DType::Float32 : DType::Float64;
  return Tensor(part, {tensor.size(), 2}, tensor.bytes()).toDoubles();
}

/// Of strings, or else of integers and booleans; real numbers are not expected to be equal.
int64_t countEqual(const Tensor &actual, const Tensor &expected) {
  auto count = [](const auto &a, const auto &b) {
    return llvm::count_if(llvm::zip(a, b),
                          [](auto pair) { return std::get<0>(pair) == std::get<1>(pair); });
  };
  if (actual.dtype() == DType::String)
    return count(actual.values<StringRef>(), expected.values<StringRef>());
  if (isFloat(actual.dtype()) || isComplex(actual.dtype()))
    return 0;
  return isFloat(expected.dtype()) ? count(actual.toDoubles(), expected.toDoubles())
                                   : count(actual.convertedTo(DType::Int64).values<int64_t>(),
                                           expected.convertedTo(DType::Int64).values<int64_t>());
}

int64_t largestIn(ArrayRef<double> row) { return llvm::max_element(row) - row.begin(); }

} // namespace

void Deviation::add(const Tensor &actual, const Tensor &expected) {
  require(actual.shape() == expected.shape(), "the shape is ", actual.shape(), ", not ",
          expected.shape());
  require((actual.dtype() == DType::String) == (expected.dtype() == DType::String) &&
              isComplex(actual.dtype()) == isComplex(expected.dtype()),
          "the type is ", actual.dtype(), ", not ", expected.dtype());
  elements += expected.size();
  equalElements += countEqual(actual, expected);
  if (expected.dtype() == DType::String) {
    if (actual != expected)
      largestError = noiseEnergy = infinity;
    return;
  }
  std::vector<double> actualNumbers = numbersOf(actual);
  std::vector<double> expectedNumbers = numbersOf(expected);
  for (auto [value, reference] : llvm::zip(actualNumbers, expectedNumbers)) {
    largestError = std::max(largestError, addPair(value, reference));
    if (std::isfinite(reference))
      largestMagnitude = std::max(largestMagnitude, std::abs(reference));
  }
  // Doubles cannot tell large 64-bit integers apart.
  if (isInteger(expected.dtype()) && actual.dtype() == expected.dtype() && actual != expected) {
    largestError = std::max(largestError, 1.0);
    noiseEnergy = std::max(noiseEnergy, 1.0);
  }

  if (expected.rank() == 0 || expected.dim(-1) < 2 || isComplex(expected.dtype()))
    return;
  for (int64_t start = 0, width = expected.dim(-1); start < expected.size(); start += width) {
    ArrayRef<double> reference = ArrayRef(expectedNumbers).slice(start, width);
    int64_t chosen = largestIn(ArrayRef(actualNumbers).slice(start, width));
    agreeingRows +=
        Energies().addPair(reference[chosen], reference[largestIn(reference)]) == 0 ? 1 : 0;
    ++rows;
  }
}

void Deviation::merge(const Deviation &other) {
  largestError = std::max(largestError, other.largestError);
  largestMagnitude = std::max(largestMagnitude, other.largestMagnitude);
  signalEnergy += other.signalEnergy;
  noiseEnergy += other.noiseEnergy;
  elements += other.elements;
  equalElements += other.equalElements;
  rows += other.rows;
  agreeingRows += other.agreeingRows;
}

double Energies::sqnr() const {
  return noiseEnergy == 0 ? infinity : 10 * std::log10(signalEnergy / noiseEnergy);
}

bool Deviation::isWithin(double tolerance) const {
  // Lets a result that should be all zeros hold rounding errors.
  constexpr double negligible = 1e-6;
  return largestError <= tolerance * largestMagnitude + (tolerance > 0 ? negligible : 0);
}

Deviation deviationOf(const Tensor &actual, const Tensor &expected) {
  Deviation deviation;
  deviation.add(actual, expected);
  return deviation;
}

std::vector<int64_t> top1(const Tensor &scores) {
  std::vector<double> numbers = scores.toDoubles();
  int64_t width = scores.rank() == 0 ? 1 : scores.dim(-1);
  std::vector<int64_t> positions;
  for (int64_t start = 0; start < scores.size(); start += width)
    positions.push_back(largestIn(ArrayRef(numbers).slice(start, width)));
  return positions;
}

} // namespace graphkiln::data
