#include "quantize/guard/Outputs.h"

namespace graphkiln::quantize {
namespace {

/// Two picks are the same if each column is within this share of its largest value.
constexpr double pickTolerance = 0.1;
/// A longer row of whole numbers holds pixels rather than indices.
constexpr size_t longestIndexRow = 3;
constexpr size_t mostJudgedPicks = 100, mostSearchedPicks = 1000;

using Rows = std::vector<ArrayRef<double>>;

/// Without the zeros that fill a list up.
Rows rowsOf(ArrayRef<double> values, size_t length) {
  Rows rows;
  for (; length > 0 && !values.empty(); values = values.drop_front(length))
    rows.push_back(values.take_front(length));
  while (!rows.empty() && llvm::all_of(rows.back(), std::logical_not()))
    rows.pop_back();
  return rows;
}

std::vector<double> tolerancesOf(ArrayRef<double> values, size_t length) {
  bool areIndices = length <= longestIndexRow &&
                    llvm::all_of(values, [](double value) { return value == std::floor(value); });
  std::vector<double> tolerances(length, areIndices ? 0.49 : 0);
  for (size_t i = 0; !areIndices && i < values.size(); ++i)
    tolerances[i % length] = std::max(tolerances[i % length], pickTolerance * std::abs(values[i]));
  return tolerances;
}

bool isNear(double wanted, double got, double tolerance) {
  return data::Energies().addPair(got, wanted) <= tolerance;
}

/// The order may differ, as near ties swap. The n-th pick counts 1/n, as the last are guesses.
void compareLists(ArrayRef<double> expected, ArrayRef<double> actual, size_t length, double &wrong,
                  double &all) {
  std::vector<double> tolerances = tolerancesOf(expected, length);
  Rows wanted = rowsOf(expected, length), got = rowsOf(actual, length);
  size_t judged = std::min(std::max(wanted.size(), got.size()), mostJudgedPicks);
  got.resize(std::min(got.size(), mostSearchedPicks));
  for (size_t rank = 0; rank < judged; ++rank) {
    double weight = 1 / static_cast<double>(rank + 1);
    auto match = llvm::find_if(got, [&](ArrayRef<double> row) {
      return rank < wanted.size() &&
             llvm::all_of(
                 llvm::seq(length),
                 [&](size_t i) { return isNear(wanted[rank][i], row[i], tolerances[i]); });
    });
    all += weight;
    if (match == got.end())
      wrong += weight;
    else
      got.erase(match);
  }
}

void addPicks(Noise &noise, bool isRanking, const Tensor &expected, const Tensor &actual) {
  int64_t rank = expected.rank();
  bool isOfScalars = isRanking || rank < 2 || expected.dim(-1) != actual.dim(-1) ||
                     (rank == 2 && expected.dim(0) == 1 && actual.dim(0) == 1);
  auto listsIn = [&](const Tensor &tensor) {
    return product(tensor.shape().drop_back(std::min<int64_t>(isOfScalars ? 1 : 2, rank)));
  };
  auto lists = static_cast<size_t>(listsIn(expected) == listsIn(actual) ? listsIn(expected) : 1);
  std::vector<double> wanted = expected.toDoubles(), got = actual.toDoubles();
  double wrong = 0, all = 0;
  for (size_t list = 0; list < lists && wanted.size() + got.size() > 0; ++list) {
    auto own = [&](ArrayRef<double> values) {
      return values.slice(list * (values.size() / lists), values.size() / lists);
    };
    compareLists(own(wanted), own(got), isOfScalars ? 1 : expected.dim(-1), wrong, all);
  }
  noise.addChoices(wrong, all);
}

} // namespace

bool areManySteps(ArrayRef<Tensor> seen) {
  constexpr double fewSteps = 16;
  return llvm::any_of(seen, [](const Tensor &tensor) {
    return llvm::any_of(tensor.toDoubles(), [](double x) { return std::abs(x) > fewSteps; });
  });
}

void addChoices(Noise &noise, Meaning meaning, const Tensor &expected, const Tensor &actual) {
  if (isFloat(expected.dtype()))
    noise.noteValues(expected, actual);
  bool isList = meaning == Meaning::Ranking || meaning == Meaning::Picks;
  if (isList && expected.rank() == actual.rank())
    return addPicks(noise, meaning == Meaning::Ranking, expected, actual);
  auto size = static_cast<double>(expected.size());
  if (expected.shape() != actual.shape())
    return noise.addChoices(size + 1, size + 1);
  if (expected.dtype() == DType::String)
    return noise.addChoices(
        size - static_cast<double>(data::deviationOf(actual, expected).equalElements), size);
  std::vector<double> wanted = expected.toDoubles();
  double tolerance = tolerancesOf(wanted, 1).front();
  double wrong = 0, all = 0;
  for (auto [reference, value] : llvm::zip(wanted, actual.toDoubles())) {
    bool isCount = meaning == Meaning::Count && std::isfinite(reference - value);
    double most = isCount ? std::max({std::abs(reference), std::abs(value), 1.0}) : 1;
    all += most;
    if (!isNear(reference, value, tolerance))
      wrong += isCount ? std::min(std::abs(reference - value), most) : 1;
  }
  noise.addChoices(wrong, all);
}

} // namespace graphkiln::quantize
