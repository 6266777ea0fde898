// The builder's shorthands for shapes and data movement.

#include "builder/Builder.h"

namespace graphkiln {
using namespace lite;

Value Builder::dim(Value input, int64_t axis) {
  Shape known = shapeOf(input);
  if (known.hasRank()) {
    axis = normalizeAxis(axis, known.rank());
    if (known[axis].isStatic())
      return intScalar(known[axis].size());
  }
  return op<StridedSliceOp>({shape(input), ints(axis), ints(axis + 1), ints(1)},
                            {{"shrink_axis_mask", 1}});
}

Values Builder::dims(Value input) {
  return llvm::map_to_vector<4>(llvm::seq(rankOf(input)), [&](int64_t i) { return dim(input, i); });
}

Value Builder::vector(ArrayRef<Operand> parts) {
  if (parts.empty())
    return ints({});
  Values values;
  for (const Operand &part : parts)
    values.push_back(part.value ? cast(part.value, DType::Int32)
                                : intScalar(static_cast<int64_t>(part.number)));
  if (llvm::all_of(values, [](Value value) { return shapeOf(value) == Shape(); }))
    return pack(values, 0);
  for (Value &value : values)
    value = reshape(value, -1);
  return concat(values, 0);
}

Value Builder::reshapeTo(Value input, Value shape) {
  Shape before = shapeOf(input);
  if (std::optional<Dims> wanted = symbolicInts(shape); wanted && before.hasRank()) {
    auto isKept = [](const Dim &size, const Dim &target) { return target == -1 || size == target; };
    if (llvm::count(*wanted, Dim(-1)) <= 1 && llvm::equal(before.dims(), *wanted, isKept))
      return input;
  }
  return op<ReshapeOp>({input, cast(shape, DType::Int32)});
}

Value Builder::expandDims(Value input, int64_t axis) {
  Shape before = shapeOf(input);
  if (!before.isStatic())
    return op<ExpandDimsOp>({input, intScalar(axis)});
  Ints sizes = before.sizes();
  sizes.insert(sizes.begin() + normalizeAxis(axis, before.rank() + 1), 1);
  return reshape(input, sizes);
}

Value Builder::squeeze(Value input, ArrayRef<int64_t> axes) {
  if (axes.empty())
    return input;
  Shape before = shapeOf(input);
  if (!before.isStatic())
    return op<SqueezeOp>(input, {{"squeeze_dims", inserter.getDenseI64ArrayAttr(axes)}});
  Ints sizes = before.sizes();
  for (int64_t axis : axes) {
    require(before[axis] == 1, "axis ", axis, " of shape ", before, " cannot be squeezed");
    sizes[normalizeAxis(axis, before.rank())] = -1;
  }
  llvm::erase(sizes, -1);
  return reshape(input, sizes);
}

Value Builder::transpose(Value input, ArrayRef<int64_t> permutation) {
  Ints order;
  for (int64_t axis : permutation)
    order.push_back(normalizeAxis(axis, std::ssize(permutation)));
  Shape before = shapeOf(input);
  if (before.hasRank() && order == sequence(0, before.rank()))
    return input;
  return op<TransposeOp>({input, ints(order)});
}

Value Builder::moveAxis(Value input, int64_t from, int64_t to) {
  int64_t rank = rankOf(input);
  from = normalizeAxis(from, rank);
  Ints order = sequence(0, rank);
  order.erase(order.begin() + from);
  order.insert(order.begin() + normalizeAxis(to, rank), from);
  return transpose(input, order);
}

Value Builder::concat(ArrayRef<Value> inputs, int64_t axis) {
  require(!inputs.empty(), "there is nothing to concatenate");
  if (inputs.size() == 1)
    return inputs.front();
  if (Shape first = shapeOf(inputs.front()); first.hasRank())
    axis = normalizeAxis(axis, first.rank());
  return op<ConcatenationOp>(inputs, {{"axis", axis}});
}

Value Builder::pack(ArrayRef<Value> inputs, int64_t axis) {
  require(!inputs.empty(), "there is nothing to stack");
  if (Shape first = shapeOf(inputs.front()); first.hasRank())
    axis = normalizeAxis(axis, first.rank() + 1);
  return op<PackOp>(inputs, {{"values_count", inputs.size()}, {"axis", axis}});
}

Values Builder::unpack(Value input, int64_t axis) {
  axis = normalizeAxis(axis, rankOf(input));
  int64_t count = shapeOf(input)[axis].size();
  return count == 0 ? Values() : ops<UnpackOp>(input, {{"num", count}, {"axis", axis}}, count);
}

Values Builder::split(Value input, int64_t axis, int64_t count) {
  require(count > 0, "a tensor cannot be split in ", count);
  if (count == 1)
    return {input};
  if (Shape whole = shapeOf(input); whole.hasRank())
    axis = normalizeAxis(axis, whole.rank());
  return ops<SplitOp>({intScalar(axis), input}, {{"num_splits", count}}, count);
}

Value Builder::slice(Value input, int64_t axis, Operand begin, Operand size) {
  Shape whole = shapeOf(input);
  axis = normalizeAxis(axis, whole.rank());
  auto numberIn = [](const Operand &o) { return o.value ? splatOf(o.value) : o.number; };
  std::optional<double> count = numberIn(size);
  if (numberIn(begin) == 0.0 && count &&
      (*count == -1 || whole[axis] == static_cast<int64_t>(*count)))
    return input;
  SmallVector<Operand> begins(whole.rank(), 0);
  SmallVector<Operand> sizes;
  for (const Dim &dim : whole.dims())
    sizes.push_back(dim.sizeOrDynamic());
  begins[axis] = begin;
  sizes[axis] = size;
  return op<SliceOp>({input, vector(begins), vector(sizes)});
}

Value Builder::gather(Value input, Value indices, int64_t axis, int64_t batchDims) {
  if (Shape whole = shapeOf(input); whole.hasRank())
    axis = normalizeAxis(axis, whole.rank());
  return op<GatherOp>({input, indices}, {{"axis", axis}, {"batch_dims", batchDims}});
}

Value Builder::pad(Value input, ArrayRef<Operand> amounts, Operand value) {
  Value flat = vector(amounts);
  if (amounts.empty() || splatOf(flat) == 0.0)
    return input;
  Value paddings = reshape(flat, {std::ssize(amounts) / 2, 2});
  if (value.value ? splatOf(value.value) == 0.0 : value.number == 0)
    return op<PadOp>({input, paddings});
  return op<PadV2Op>({input, paddings, asValue(value, dtypeOf(input))});
}

Value Builder::broadcastTo(Value input, Value shape) {
  Shape before = shapeOf(input);
  if (before.hasRank() && symbolicInts(shape) == before.dims())
    return input;
  return op<BroadcastToOp>({input, shape});
}

Value Builder::range(Operand count) {
  Value limit = cast(asValue(count, DType::Int32), DType::Int32);
  return op<RangeOp>({intScalar(0), reshape(limit, {}), intScalar(1)});
}

} // namespace graphkiln
