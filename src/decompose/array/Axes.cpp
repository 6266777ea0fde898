#include "decompose/array/Axes.h"

#include <limits>

namespace graphkiln::array {

using namespace lite;

namespace {

Shape shapeOfAxes(const Shape &shape, int64_t begin, int64_t end) {
  require(0 <= begin && begin <= end && end <= shape.rank(), "a tensor of shape ", shape,
          " has too few axes");
  return ArrayRef(shape.dims()).slice(begin, end - begin);
}

Value extremeScalar(Builder &b, DType dtype, bool highest) {
  if (isFloat(dtype))
    return b.scalar((highest ? 1 : -1) * std::numeric_limits<double>::infinity(), dtype);
  if (dtype == DType::Bool)
    return b.intScalar(highest ? 1 : 0, dtype);
  if (!isInteger(dtype))
    unsupported("values of ", dtype, " have no order");
  // All bits set, which is more than an int64 holds.
  if (dtype == DType::UInt64 && highest)
    return b.intScalar(-1, dtype);
  return b.intScalar(highest ? highestOf(dtype) : lowestOf(dtype), dtype);
}

} // namespace

Value sizesOf(Builder &b, Value input, int64_t begin, int64_t end) {
  if (Shape part = shapeOfAxes(shapeOf(input), begin, end); part.isStatic())
    return b.ints(part.sizes());
  return b.slice(b.shape(input), 0, begin, end - begin);
}

Value countOf(Builder &b, Value input, int64_t begin, int64_t end) {
  if (Dim count = shapeOfAxes(shapeOf(input), begin, end).elementCount(); count.isStatic())
    return b.intScalar(count.size());
  if (end - begin == 1)
    return b.dim(input, begin);
  return b.reduce<ReduceProdOp>(sizesOf(b, input, begin, end), 0);
}

Value countOf(Builder &b, Value input) {
  if (!shapeOf(input).hasRank())
    return b.dim(flatten(b, input), 0);
  return countOf(b, input, 0, rankOf(input));
}

Value flatten(Builder &b, Value input) { return b.reshape(input, {-1}); }

Value mergeAxes(Builder &b, Value input, ArrayRef<int64_t> groups) {
  Shape shape = shapeOf(input);
  Ints starts{0};
  for (int64_t group : groups)
    starts.push_back(starts.back() + group);
  require(llvm::is_sorted(starts) && starts.back() == shape.rank(), "a tensor of shape ", shape,
          " has the wrong rank");
  if (llvm::all_of(groups, [](int64_t group) { return group == 1; }))
    return input;

  Ints sizes;
  for (size_t i = 0; i < groups.size(); ++i)
    sizes.push_back(shapeOfAxes(shape, starts[i], starts[i + 1]).elementCount().sizeOrDynamic());
  // The runtime works out one size, unless the others make that ambiguous.
  int64_t dynamicCount = llvm::count(sizes, -1);
  if (dynamicCount == 0 || (dynamicCount == 1 && !llvm::is_contained(sizes, 0)))
    return b.reshape(input, sizes);

  SmallVector<Operand> parts;
  for (size_t i = 0; i < groups.size(); ++i)
    parts.push_back(countOf(b, input, starts[i], starts[i + 1]));
  return b.reshapeTo(input, b.vector(parts));
}

Value mergeLeadingAxes(Builder &b, Value input, int64_t count) {
  require(count <= rankOf(input), "a tensor of shape ", shapeOf(input), " has too few axes");
  Ints groups{count};
  groups.append(rankOf(input) - count, 1);
  return mergeAxes(b, input, groups);
}

Value withUnitAxes(Builder &b, Value input, int64_t before, int64_t after) {
  require(before >= 0 && after >= 0, "a tensor of shape ", shapeOf(input), " has too many axes");
  Ints groups(before, 0);
  groups.append(rankOf(input), 1);
  groups.append(after, 0);
  return mergeAxes(b, input, groups);
}

Value positionsAlong(Builder &b, Value like, int64_t axis) {
  int64_t rank = rankOf(like);
  axis = normalizeAxis(axis, rank);
  return withUnitAxes(b, b.range(b.dim(like, axis)), axis, rank - axis - 1);
}

Value zeroScalar(Builder &b, DType dtype) {
  if (dtype == DType::String)
    return b.constant(Tensor::fromStrings({}, StringRef()));
  return b.constant(Tensor::zeros(dtype, {}));
}

Value zerosLike(Builder &b, Value like) {
  return b.fill(b.shape(like), zeroScalar(b, dtypeOf(like)));
}

Value lowestScalar(Builder &b, DType dtype) { return extremeScalar(b, dtype, false); }
Value highestScalar(Builder &b, DType dtype) { return extremeScalar(b, dtype, true); }

Value withRowsAt(Builder &b, Value target, Value rows, Value start) {
  SmallVector<Operand> corner(rankOf(rows), 0);
  corner.front() = start;
  return b.op<DynamicUpdateSliceOp>({target, rows, b.vector(corner)});
}

Value reverse(Builder &b, Value input, int64_t axis) {
  axis = normalizeAxis(axis, rankOf(input));
  return shapeOf(input)[axis] == 1 ? input : b.op<ReverseV2Op>({input, b.ints(axis)});
}

Value roll(Builder &b, Value input, int64_t axis, Value shift) {
  axis = normalizeAxis(axis, rankOf(input));
  Value size = b.dim(input, axis);
  Value period = b.cast(b.maximum(size, 1), dtypeOf(shift));
  Value moved = b.cast(b.floorMod(shift, period), DType::Int32);
  if (splatOf(moved) == 0)
    return input;
  Value kept = b.sub(size, moved);
  Value rolled = b.concat({b.slice(input, axis, kept, moved), b.slice(input, axis, 0, kept)}, axis);
  return b.reshapeTo(rolled, b.shape(input));
}

Ints sortedAxes(Ints axes, Value of) {
  for (int64_t &axis : axes)
    axis = normalizeAxis(axis, rankOf(of));
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  return axes;
}

Value squeezeAll(Builder &b, Value input) {
  if (!shapeOf(input).isStatic())
    return b.op<SqueezeOp>(input);
  Ints sizes = shapeOf(input).sizes();
  llvm::erase(sizes, 1);
  return b.reshape(input, sizes);
}

Value bitsAs(Builder &b, Value x, DType type) {
  return dtypeOf(x) == type ? x : b.typedOp<BitcastOp>(b.type(type), x);
}

} // namespace graphkiln::array
