#include "quantize/graph/WideNorms.h"

#include "builder/Builder.h"
#include "quantize/graph/WideOps.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// RSQRT interpolates in 256 pieces, of which the first few are far off.
constexpr double widestRootRange = 32;
/// The squares of the quietest row must have some steps of 16 bits.
constexpr double widestSquareRange = 2000;
/// The new tensors are bounded by their making, so few examples show their ranges.
constexpr size_t levellingExamples = 12;

/// `rsqrt(mean(square) + epsilon)`.
struct InverseDeviation {
  RsqrtOp root;
  AddOp sum;
  MeanOp mean;
  Operation *square;
  double epsilon;
};

std::optional<InverseDeviation> matchInverseDeviation(RsqrtOp root) {
  auto sum = root.getInput().getDefiningOp<AddOp>();
  if (!sum || !isRowNormRoot(root))
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    auto mean = sum->getOperand(side).getDefiningOp<MeanOp>();
    std::optional<double> epsilon = splatOf(sum->getOperand(1 - side));
    if (mean && mean.getKeepDims() && epsilon && shapeOf(sum) == shapeOf(mean) &&
        isa<MulOp, SquaredDifferenceOp>(mean.getInput().getDefiningOp()))
      return InverseDeviation{root, sum, mean, mean.getInput().getDefiningOp(), *epsilon};
  }
  return std::nullopt;
}

// rsqrt(mean(c * c) + e)  ->  r * rsqrt(mean((c * r) * (c * r)) + e * r * r)
// That holds for any positive r, so this one need only be near 1 / max(|c|).
Value levelledRoot(InverseDeviation norm, double largest) {
  mlir::OpBuilder inserter(norm.root);
  Builder b(inserter, norm.root.getLoc());
  Value centred = norm.square->getOperand(0);
  if (isa<SquaredDifferenceOp>(norm.square))
    centred = b.sub(centred, norm.square->getOperand(1));
  Ints axes = *constantInts(norm.mean.getAxes());
  Value peak = b.reduce<ReduceMaxOp>(b.op<AbsOp>(centred), axes, /*keepDims=*/true);
  Value root = b.op<RsqrtOp>(b.add(peak, largest / (2 * widestRootRange)));
  Value factor = b.mul(root, root);
  Value levelled = b.mul(centred, factor);
  Value variance = b.reduce<MeanOp>(b.mul(levelled, levelled), axes, /*keepDims=*/true);
  Value epsilon = b.mul(b.mul(factor, factor), norm.epsilon);
  return b.mul(b.op<RsqrtOp>(b.add(variance, epsilon)), factor);
}

} // namespace

void levelRowsInNorms(Statistics &statistics, ArrayRef<Example> examples) {
  if (examples.empty())
    return;
  auto seen = [&](Value value) { return statistics.tensors[value].histogram.extremes(); };
  llvm::DenseSet<Operation *> unused;
  SmallVector<Operation *> usersFirst;
  for (Operation *op : opsWhere(statistics.module, llvm::IsaPred<RsqrtOp>)) {
    std::optional<InverseDeviation> norm = matchInverseDeviation(cast<RsqrtOp>(op));
    if (!norm)
      continue;
    Range variance = seen(norm->sum), squares = seen(norm->mean.getInput());
    // SQUARED_DIFFERENCE has no 16-bit kernel at all.
    bool isFine = isa<MulOp>(norm->square) && variance.high < widestRootRange * variance.low &&
                  squares.high < widestSquareRange * variance.low;
    if (isFine || !squares.isFinite() || squares.high == 0)
      continue;
    Value replacement = levelledRoot(*norm, std::sqrt(squares.high));
    TensorStatistics before = statistics.tensors[norm->root];
    statistics.tensors[replacement] = std::move(before);
    norm->root.replaceAllUsesWith(replacement);
    for (Operation *old : std::array<Operation *, 4>{op, norm->sum, norm->mean, norm->square})
      if (llvm::all_of(old->getUsers(), [&](Operation *user) { return unused.contains(user); }) &&
          unused.insert(old).second)
        usersFirst.push_back(old);
  }
  if (unused.empty())
    return;
  statistics.tensors.remove_if(
      [&](const auto &entry) { return unused.contains(entry.first.getDefiningOp()); });
  for (Operation *op : usersFirst)
    op->erase();

  Statistics fresh(statistics.module);
  calibrate(fresh, spreadSubset(examples, levellingExamples));
  for (auto &[value, found] : fresh.tensors)
    statistics.tensors.try_emplace(value, std::move(found));
}

} // namespace graphkiln::quantize
