// Ops on the diagonals of matrices. Diagonal d holds the elements with column - row = d.

#include "decompose/array/Matrix.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

/// A range of diagonals, stored as the rows of a matrix from the highest down.
struct Band {
  int64_t lowest = 0, highest = 0;
  /// Whether the shorter diagonals above and below the main one are padded at their start.
  bool upperAtRight = false, lowerAtRight = false;

  bool isSingle() const { return lowest == highest; }
  bool isMain() const { return lowest == 0 && highest == 0; }
};

bool isFirstVersion(const Node &node) {
  return !node.op().ends_with("V2") && !node.op().ends_with("V3");
}

Band bandOf(const Node &node, size_t index) {
  if (isFirstVersion(node))
    return {};
  Ints k = node.intsInput(index);
  constexpr int64_t farthest = int64_t{1} << 20;
  require(!k.empty() && k.size() <= 2 && -farthest <= k.front() && k.front() <= k.back() &&
              k.back() <= farthest,
          "the diagonals cannot be ", k);
  StringRef align =
      node.op().ends_with("V3") ? node.stringAttr("align", "RIGHT_LEFT") : "LEFT_LEFT";
  return {.lowest = k.front(),
          .highest = k.back(),
          .upperAtRight = align.starts_with("RIGHT"),
          .lowerAtRight = align.ends_with("RIGHT")};
}

Value lengthOf(Builder &b, Value matrices, Value diagonals) {
  return b.minimum(b.add(b.dim(matrices, -2), b.minimum(diagonals, 0)),
                   b.sub(b.dim(matrices, -1), b.maximum(diagonals, 0)));
}

Value longestOf(Builder &b, Value matrices, const Band &band) {
  return lengthOf(b, matrices, b.intScalar(std::clamp<int64_t>(0, band.lowest, band.highest)));
}

/// The padding before each of `diagonals` in its stored row.
Value leadingPadding(Builder &b, Value matrices, const Band &band, Value diagonals) {
  Value slack = b.sub(longestOf(b, matrices, band), lengthOf(b, matrices, diagonals));
  return b.mul(slack, b.select(b.greater(diagonals, 0), b.intScalar(band.upperAtRight ? 1 : 0),
                               b.intScalar(band.lowerAtRight ? 1 : 0)));
}

Value mergeLastTwoAxes(Builder &b, Value input) {
  require(rankOf(input) >= 2, "a tensor of shape ", shapeOf(input), " holds no matrices");
  Ints groups(rankOf(input) - 2, 1);
  groups.push_back(2);
  return array::mergeAxes(b, input, groups);
}

/// Reads the last axis of `flat` at `positions` where `isValid`, and takes `other` elsewhere.
Value gatherWhere(Builder &b, Value isValid, Value flat, Value positions, Value other) {
  return b.select(isValid, b.gather(flat, b.select(isValid, positions, 0), rankOf(flat) - 1),
                  other);
}

Value readBand(Builder &b, Value matrices, const Band &band, Value padding) {
  Value flat = mergeLastTwoAxes(b, matrices);
  Value diagonals = b.intScalar(band.highest);
  if (!band.isSingle())
    diagonals = b.expandDims(b.sub(diagonals, b.range(band.highest - band.lowest + 1)), 1);
  Value steps = b.range(longestOf(b, matrices, band));
  if (!band.isSingle())
    steps = b.sub(steps, leadingPadding(b, matrices, band, diagonals));
  Value rows = b.sub(steps, b.minimum(diagonals, 0));
  Value positions = b.add(b.mul(rows, b.add(b.dim(matrices, -1), 1)), diagonals);
  if (band.isSingle())
    return b.gather(flat, positions, rankOf(flat) - 1);
  Value isValid =
      b.logicalAnd(b.greaterEqual(steps, 0), b.less(steps, lengthOf(b, matrices, diagonals)));
  return gatherWhere(b, isValid, flat, positions, padding);
}

Value writeBand(Builder &b, Value matrices, const Band &band, Value stored) {
  if (band.isMain())
    return b.op<MatrixSetDiagOp>({matrices, stored});
  Value diagonals = array::diagonalOffsets(b, matrices);
  Value steps = b.add(b.range(b.dim(matrices, -1)), b.minimum(b.sub(0, diagonals), 0));
  Value positions = b.add(b.mul(b.sub(band.highest, diagonals), longestOf(b, matrices, band)),
                          b.add(steps, leadingPadding(b, matrices, band, diagonals)));
  Value isInBand =
      b.logicalAnd(b.greaterEqual(diagonals, band.lowest), b.lessEqual(diagonals, band.highest));
  Value flat = band.isSingle() ? stored : mergeLastTwoAxes(b, stored);
  return gatherWhere(b, isInBand, flat, positions, matrices);
}

Values lowerMatrixDiagPart(const Node &node, Builder &b) {
  Value padding = isFirstVersion(node) ? Value() : node.input(2);
  return {readBand(b, node.input(0), bandOf(node, 1), padding)};
}

Values lowerMatrixSetDiag(const Node &node, Builder &b) {
  return {writeBand(b, node.input(0), bandOf(node, 2), node.input(1))};
}

Values lowerMatrixDiag(const Node &node, Builder &b) {
  Value stored = node.input(0);
  Band band = bandOf(node, 1);
  if (isFirstVersion(node))
    return {b.op<MatrixDiagOp>(stored)};
  Value rows = int32ScalarInput(node, b, 2);
  Value columns = int32ScalarInput(node, b, 3);
  if (band.isMain() && splatOf(rows) == -1 && splatOf(columns) == -1 && splatOf(node.input(4)) == 0)
    return {b.op<MatrixDiagOp>(stored)};

  // A size of -1 is the least that holds the band, and two of them make a square.
  Value leastRows = b.sub(b.dim(stored, -1), std::min<int64_t>(band.highest, 0));
  Value leastColumns = b.add(b.dim(stored, -1), std::max<int64_t>(band.lowest, 0));
  Value side = b.select(b.less(b.maximum(rows, columns), 0), b.maximum(leastRows, leastColumns), 0);
  Value batch = array::sizesOf(b, stored, 0, rankOf(stored) - (band.isSingle() ? 1 : 2));
  Value shape = b.vector({batch, b.maximum(b.maximum(rows, leastRows), side),
                          b.maximum(b.maximum(columns, leastColumns), side)});
  return {writeBand(b, b.fill(shape, node.input(4)), band, stored)};
}

Values lowerDiag(const Node &node, Builder &b) {
  Value shape = b.shape(node.input(0));
  Value square = b.op<MatrixDiagOp>(array::flatten(b, node.input(0)));
  return {b.reshapeTo(square, b.vector({shape, shape}))};
}

Values lowerDiagPart(const Node &node, Builder &b) {
  Value input = node.input(0);
  int64_t half = rankOf(input) / 2;
  Value diagonal = readBand(b, array::mergeAxes(b, input, {half, half}), {}, {});
  return {b.reshapeTo(diagonal, array::sizesOf(b, input, 0, half))};
}

// A negative count keeps the whole triangle.
Values lowerBandPart(const Node &node, Builder &b) {
  Value matrices = node.input(0);
  auto reach = [&](size_t index, int64_t axis) -> Value {
    Value count = int32ScalarInput(node, b, index);
    if (std::optional<double> known = splatOf(count))
      return *known < 0 ? Value() : count;
    return b.select(b.less(count, 0), b.dim(matrices, axis), count);
  };
  Value below = reach(1, -2);
  return {array::keepDiagonals(b, matrices, below ? b.sub(0, below) : below, reach(2, -1))};
}

const Lowerings diagonalsLowerings{
    {"MatrixDiag MatrixDiagV2 MatrixDiagV3", lowerMatrixDiag, "constant k"},
    {"MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", lowerMatrixDiagPart, "constant k"},
    {"MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", lowerMatrixSetDiag, "constant k"},
    {"Diag", lowerDiag},
    {"DiagPart", lowerDiagPart},
    {"MatrixBandPart", lowerBandPart},
};

} // namespace
} // namespace graphkiln::tf
