#include "decompose/array/Indexing.h"

#include "decompose/array/Axes.h"

#include <limits>

namespace graphkiln::array {

using namespace lite;

namespace {

/// The length of each coordinate in `indices`.
int64_t depthOf(Value indices) {
  require(rankOf(indices) > 0, "the indices must have an axis of coordinates");
  Dim depth = shapeOf(indices)[-1];
  if (!depth.isStatic())
    unsupported("the last axis of the indices must have a static size");
  return depth.size();
}

/// Positions among the `depth` axes of `space` from `first` on, were those merged into one.
Value linearPositions(Builder &b, Value indices, Value space, int64_t first) {
  int64_t depth = depthOf(indices);
  indices = b.cast(indices, DType::Int32);
  if (depth == 1)
    return b.squeeze(indices, rankOf(indices) - 1);
  if (depth == 0)
    return b.fill(sizesOf(b, indices, 0, rankOf(indices) - 1), b.intScalar(0));
  SmallVector<Operand> strides;
  for (int64_t axis = first; axis < first + depth; ++axis)
    strides.push_back(countOf(b, space, axis + 1, first + depth));
  return b.reduce<SumOp>(b.mul(indices, b.vector(strides)), rankOf(indices) - 1);
}

/// The positions in the flattened `space` that `indices` along `axis` stand for.
Value elementPositions(Builder &b, Value indices, Value space, int64_t axis) {
  int64_t rank = rankOf(space);
  require(rankOf(indices) == rank, "the indices have rank ", rankOf(indices), ", not ", rank);
  auto scaled = [&](Value positions, int64_t along) {
    return along == rank - 1 ? positions : b.mul(positions, countOf(b, space, along + 1, rank));
  };
  Value result = scaled(b.cast(indices, DType::Int32), axis);
  for (int64_t other = 0; other < rank; ++other)
    if (other != axis && shapeOf(indices)[other] != 1)
      result = b.add(result, scaled(positionsAlong(b, indices, other), other));
  return result;
}

Value segmentKernel(Builder &b, Value data, Value ids, Value count, Combiner combiner) {
  switch (combiner) {
  case Combiner::Add: return b.op<UnsortedSegmentSumOp>({data, ids, count});
  case Combiner::Multiply: return b.op<UnsortedSegmentProdOp>({data, ids, count});
  case Combiner::Min: return b.op<UnsortedSegmentMinOp>({data, ids, count});
  case Combiner::Max: return b.op<UnsortedSegmentMaxOp>({data, ids, count});
  case Combiner::Replace: break;
  }
  unsupported("segments cannot replace each other");
}

/// Dropped slices go to an extra first row.
Value sumByScatter(Builder &b, Value data, Value ids, Value count) {
  Value rows = b.expandDims(b.add(b.maximum(ids, -1), 1), 1);
  Value shape = b.vector({b.add(count, 1), sizesOf(b, data, 1, rankOf(data))});
  return b.slice(b.op<ScatterNdOp>({rows, data, shape}), 0, 1, count);
}

/// Exact for any integer type, at the price of a copy of the data for each row.
Value combineByMask(Builder &b, Value data, Value ids, Value count, Combiner combiner) {
  Value member = b.equal(b.expandDims(b.range(count), 1), ids);
  member = withUnitAxes(b, member, 0, rankOf(data) - 1);
  DType dtype = dtypeOf(data);
  if (combiner == Combiner::Min)
    return b.reduce<ReduceMinOp>(b.select(member, data, highestScalar(b, dtype)), 1);
  if (combiner == Combiner::Max)
    return b.reduce<ReduceMaxOp>(b.select(member, data, lowestScalar(b, dtype)), 1);
  return b.reduce<ReduceProdOp>(b.select(member, data, 1), 1);
}

Value replaceRows(Builder &b, Value target, Value rows, Value updates) {
  if (shapeOf(rows)[0] == 1 && dtypeOf(target) != DType::String)
    return withRowsAt(b, target, updates, rows);
  // Each row is read from the last place that has it in the target followed by the updates.
  Value count = b.dim(target, 0);
  Value places = b.add(b.range(b.dim(rows, 0)), count);
  Value sources = b.maximum(segmentKernel(b, places, rows, count, Combiner::Max), b.range(count));
  return b.gather(b.concat({target, updates}, 0), sources);
}

Value extremeOfRows(Builder &b, Value target, Value rows, Value updates, Combiner combiner) {
  bool isMax = combiner == Combiner::Max;
  Value count = b.dim(target, 0);
  Value best = combineSegments(b, updates, rows, count, combiner);
  Value result = isMax ? b.maximum(target, best) : b.minimum(target, best);
  if (!isFloat(dtypeOf(target)))
    return result;
  // The kernels start from a finite value, which must not displace an infinity in the target.
  constexpr float largest = std::numeric_limits<float>::max();
  Value counts = isMax ? b.greaterEqual(updates, -largest) : b.lessEqual(updates, largest);
  Value hits = segmentKernel(b, b.cast(counts, DType::Int32), rows, count, Combiner::Add);
  return b.select(b.greater(hits, 0), result, target);
}

} // namespace

Value wrapNegative(Builder &b, Value indices, Value size) {
  if (std::optional<Ints> known = constantInts(indices))
    if (llvm::all_of(*known, [](int64_t index) { return index >= 0; }))
      return indices;
  return b.select(b.less(indices, 0), b.add(indices, b.cast(size, dtypeOf(indices))), indices);
}

Value gatherNd(Builder &b, Value input, Value indices, int64_t batchDims) {
  int64_t depth = depthOf(indices);
  int64_t rest = rankOf(input) - batchDims - depth;
  require(batchDims >= 0 && batchDims < rankOf(indices) && rest >= 0, "indices of shape ",
          shapeOf(indices), " do not fit a tensor of shape ", shapeOf(input));
  if (batchDims == 0 && depth > 0)
    return b.op<GatherNdOp>({input, indices});
  Ints groups(batchDims, 1);
  groups.push_back(depth);
  groups.append(rest, 1);
  return b.gather(mergeAxes(b, input, groups), linearPositions(b, indices, input, batchDims),
                  batchDims, batchDims);
}

Value gatherAlongAxis(Builder &b, Value input, Value indices, int64_t axis) {
  int64_t rank = rankOf(input);
  axis = normalizeAxis(axis, rank);
  Shape inputShape = shapeOf(input);
  Shape indexShape = shapeOf(indices);
  if (axis == rank - 1 && indexShape.rank() == rank &&
      ArrayRef(inputShape.dims()).drop_back() == ArrayRef(indexShape.dims()).drop_back())
    return b.gather(input, indices, axis, axis);
  return b.gather(flatten(b, input), elementPositions(b, indices, input, axis));
}

Value scatterRows(Builder &b, Value target, Value rows, Value updates, Combiner combiner) {
  require(rankOf(updates) == rankOf(rows) + rankOf(target) - 1, "updates of shape ",
          shapeOf(updates), " do not fit a tensor of shape ", shapeOf(target));
  updates = mergeLeadingAxes(b, updates, rankOf(rows));
  rows = flatten(b, b.cast(rows, DType::Int32));
  if (shapeOf(rows)[0] == 0)
    return target;
  if (combiner == Combiner::Replace)
    return replaceRows(b, target, rows, updates);
  if (dtypeOf(target) == DType::Bool) {
    bool isAny = combiner == Combiner::Add || combiner == Combiner::Max;
    Value numbers =
        extremeOfRows(b, b.cast(target, DType::Int32), rows, b.cast(updates, DType::Int32),
                      isAny ? Combiner::Max : Combiner::Min);
    return b.cast(numbers, DType::Bool);
  }
  if (combiner == Combiner::Min || combiner == Combiner::Max)
    return extremeOfRows(b, target, rows, updates, combiner);
  Value combined = combineSegments(b, updates, rows, b.dim(target, 0), combiner);
  return combiner == Combiner::Add ? b.add(target, combined) : b.mul(target, combined);
}

Value scatterNd(Builder &b, Value target, Value indices, Value updates, Combiner combiner) {
  Value rows = mergeLeadingAxes(b, target, depthOf(indices));
  Value result = scatterRows(b, rows, linearPositions(b, indices, target, 0), updates, combiner);
  return b.reshapeTo(result, b.shape(target));
}

Value scatterAlongAxis(Builder &b, Value target, Value indices, Value updates, int64_t axis,
                       Combiner combiner) {
  Value positions = elementPositions(b, indices, target, normalizeAxis(axis, rankOf(target)));
  Value result = scatterRows(b, flatten(b, target), positions, updates, combiner);
  return b.reshapeTo(result, b.shape(target));
}

Value combineSegments(Builder &b, Value data, Value ids, Value count, Combiner combiner) {
  data = mergeLeadingAxes(b, data, rankOf(ids));
  ids = flatten(b, b.cast(ids, DType::Int32));
  count = b.reshape(b.cast(count, DType::Int32), {});
  DType dtype = dtypeOf(data);
  if (!isInteger(dtype) || dtype == DType::Int32)
    return segmentKernel(b, data, ids, count, combiner);
  if (bitWidth(dtype) >= 32)
    return combiner == Combiner::Add ? sumByScatter(b, data, ids, count)
                                     : combineByMask(b, data, ids, count, combiner);

  Value wide = segmentKernel(b, b.cast(data, DType::Int32), ids, count, combiner);
  if (combiner == Combiner::Min)
    wide = b.minimum(wide, b.cast(highestScalar(b, dtype), DType::Int32));
  if (combiner == Combiner::Max)
    wide = b.maximum(wide, b.cast(lowestScalar(b, dtype), DType::Int32));
  return b.cast(wide, dtype);
}

Value occurrences(Builder &b, Value ids, Value count) {
  return combineSegments(b, b.fill(b.shape(ids), b.intScalar(1)), ids, count, Combiner::Add);
}

Values unravel(Builder &b, Value positions, Value sizes) {
  Values coordinates = b.unpack(sizes, 0);
  require(!coordinates.empty(), "a scalar has no coordinates");
  for (Value &coordinate : llvm::reverse(llvm::drop_begin(coordinates))) {
    Value size = std::exchange(coordinate, b.floorMod(positions, coordinate));
    positions = b.floorDiv(positions, size);
  }
  coordinates.front() = positions;
  return coordinates;
}

Value invertPermutation(Builder &b, Value permutation) {
  Value count = b.dim(permutation, 0);
  return combineSegments(b, b.range(count), permutation, count, Combiner::Add);
}

Value truePositions(Builder &b, Value mask) {
  return b.cast(flatten(b, b.op<WhereOp>(mask)), DType::Int32);
}

} // namespace graphkiln::array
