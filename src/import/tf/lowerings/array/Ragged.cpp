// Ops on ragged tensors. Each ragged axis has row splits: where each row starts, then their end.

#include "decompose/array/Indexing.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

using array::Combiner;

/// One ragged axis, in int32.
struct RaggedAxis {
  Value splits;
  /// The row of each element.
  Value rows;

  Value rowCount(Builder &b) const { return b.sub(b.dim(splits, 0), 1); }
  /// The place of each element in its row.
  Value places(Builder &b) const { return b.sub(b.range(b.dim(rows, 0)), b.gather(splits, rows)); }
};

Value runningTotals(Builder &b, Value counts) {
  return b.op<CumsumOp>({b.pad(counts, {1, 0}), b.intScalar(0)});
}

// An element's row is the number of rows that end at or before it.
RaggedAxis axisFromSplits(Builder &b, Value splits) {
  Value total = b.gather(splits, b.sub(b.dim(splits, 0), 1));
  Value starts = b.op<CumsumOp>({array::occurrences(b, splits, b.add(total, 1)), b.intScalar(0)});
  return {splits, b.sub(b.slice(starts, 0, 0, total), 1)};
}

struct RaggedPlaces {
  /// For each axis, the coordinate of each value, and the least size that holds them all.
  Values coordinates, sizes;
};

RaggedPlaces placesOf(Builder &b, ArrayRef<RaggedAxis> axes) {
  require(!axes.empty(), "a ragged tensor needs a ragged axis");
  RaggedPlaces places{{axes.front().rows}, {axes.front().rowCount(b)}};
  for (auto [level, axis] : llvm::enumerate(axes)) {
    if (level > 0)
      for (Value &coordinate : places.coordinates)
        coordinate = b.gather(coordinate, axis.rows);
    places.coordinates.push_back(axis.places(b));
    places.sizes.push_back(countCovering(b, places.coordinates.back()));
  }
  return places;
}

/// The ragged axes from input `first` on, in the forms that `row_partition_types` names.
SmallVector<RaggedAxis> partitionInputs(const Node &node, Builder &b, size_t first) {
  SmallVector<RaggedAxis> axes;
  Value rowCount;
  for (auto [i, form] : llvm::enumerate(node.stringsAttr("row_partition_types"))) {
    Value given = int32Input(node, b, first + i);
    if (form == "FIRST_DIM_SIZE") {
      rowCount = given;
      continue;
    }
    if (form == "ROW_SPLITS")
      axes.push_back(axisFromSplits(b, given));
    else if (form == "VALUE_ROWIDS" && rowCount)
      axes.push_back({runningTotals(b, array::occurrences(b, given, rowCount)), given});
    else
      unsupported("the row partition ", quote(form), " is not supported here");
    rowCount = b.dim(axes.back().rows, 0);
  }
  return axes;
}

Values lowerRaggedToTensor(const Node &node, Builder &b) {
  node.ignoreAttrs({"num_row_partition_tensors"});
  RaggedPlaces places = placesOf(b, partitionInputs(node, b, 3));
  Value values = node.input(1);
  require(rankOf(values) > 0, "the values are a scalar");
  int64_t outerRank = std::ssize(places.sizes);
  // A scalar leaves every size to the data, as does -1 for one.
  if (rankOf(node.input(0)) > 0) {
    Values wanted = b.unpack(int32Input(node, b, 0), 0);
    require(std::ssize(wanted) == outerRank + rankOf(values) - 1, "the shape has the wrong rank");
    for (auto [size, given] : llvm::zip(places.sizes, wanted))
      size = splatOf(given) >= 0 ? given : b.select(b.less(given, 0), size, given);
    for (auto [axis, given] : llvm::enumerate(llvm::drop_begin(wanted, outerRank)))
      if (std::optional<double> size = splatOf(given);
          size != -1 && size != shapeOf(values)[static_cast<int64_t>(axis) + 1].sizeOrDynamic())
        unsupported("the axes of the values cannot be resized");
  }

  Value position = b.intScalar(0);
  Value total = b.intScalar(1);
  Value fits = b.intScalar(1, DType::Bool);
  for (auto [coordinate, size] : llvm::zip(places.coordinates, places.sizes)) {
    position = b.add(b.mul(position, size), coordinate);
    total = b.mul(total, size);
    fits = b.logicalAnd(fits, b.less(coordinate, size));
  }
  // Each place reads a value by its number from 1, or else the default in front of them.
  Value numbers = b.add(b.range(b.dim(position, 0)), 1);
  Value sources =
      array::combineSegments(b, numbers, b.select(fits, position, -1), total, Combiner::Add);
  Value inner = array::sizesOf(b, values, 1, rankOf(values));
  Value choices = b.concat({b.broadcastTo(node.input(2), b.vector({1, inner})), values}, 0);
  places.sizes.push_back(inner);
  return {b.reshapeTo(b.gather(choices, sources), array::vectorOf(b, places.sizes))};
}

Values lowerRaggedToSparse(const Node &node, Builder &b) {
  node.ignoreAttrs({"RAGGED_RANK"});
  SmallVector<RaggedAxis> axes;
  for (size_t i = 0; i + 1 < node.inputCount(); ++i)
    axes.push_back(axisFromSplits(b, int32Input(node, b, i)));
  RaggedPlaces places = placesOf(b, axes);
  Value values = node.inputs().back();
  if (rankOf(values) != 1)
    unsupported("only values that are a vector can become sparse");
  return {b.cast(b.pack(places.coordinates, 1), DType::Int64), values,
          b.cast(b.pack(places.sizes, 0), DType::Int64)};
}

Values lowerRaggedRange(const Node &node, Builder &b) {
  Value deltas = node.input(2);
  Value counts;
  if (isFloat(dtypeOf(deltas))) {
    counts = floatRangeLength(node, b, "T", node.input(0), node.input(1), deltas);
  } else {
    Value shortfall = b.sub(node.input(0), node.input(1));
    counts = b.cast(b.maximum(b.sub(0, b.floorDiv(shortfall, deltas)), 0), DType::Int32);
  }
  RaggedAxis axis = axisFromSplits(b, runningTotals(b, array::flatten(b, counts)));
  auto ofRow = [&](Value given) { return rankOf(given) == 0 ? given : b.gather(given, axis.rows); };
  Value steps = b.cast(axis.places(b), dtypeOf(deltas));
  return {b.cast(axis.splits, node.typeAttr("Tsplits", DType::Int64)),
          b.add(b.mul(steps, ofRow(deltas)), ofRow(node.input(0)))};
}

Values lowerRaggedGather(const Node &node, Builder &b) {
  node.ignoreAttrs({"PARAMS_RAGGED_RANK", "OUTPUT_RAGGED_RANK"});
  require(node.inputCount() > 2, "a ragged tensor needs a ragged axis");
  size_t levels = node.inputCount() - 2;
  Value chosen = int32Input(node, b, levels + 1);
  if (rankOf(chosen) != 1)
    unsupported("the indices must be a vector");
  Values results;
  for (size_t level = 0; level < levels; ++level) {
    Value splits = int32Input(node, b, level);
    Value starts = b.gather(splits, chosen);
    Value counts = b.sub(b.gather(splits, b.add(chosen, 1)), starts);
    RaggedAxis axis = axisFromSplits(b, runningTotals(b, counts));
    results.push_back(b.cast(axis.splits, dtypeOf(node.input(level))));
    chosen = b.add(b.gather(starts, axis.rows), axis.places(b));
  }
  results.push_back(b.gather(node.input(levels), chosen));
  return results;
}

const Lowerings raggedLowerings{
    {"RaggedTensorToTensor", lowerRaggedToTensor},
    {"RaggedTensorToSparse", lowerRaggedToSparse, "values that are a vector"},
    {"RaggedRange", lowerRaggedRange},
    {"RaggedGather", lowerRaggedGather, "indices that are a vector"},
};

} // namespace
} // namespace graphkiln::tf
