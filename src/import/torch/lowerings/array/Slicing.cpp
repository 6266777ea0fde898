// Ops that cut tensors, join them or pad them, and what a write to such a part does to the whole.

#include "decompose/array/Indexing.h"
#include "decompose/array/Matrix.h"
#include "decompose/array/Padding.h"
#include "decompose/array/StridedSlice.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

/// An int32 position that counts from the start.
Value fromStart(Builder &b, Value position, Value x, int64_t axis) {
  Dim known = knownSize(position);
  if (!known.isAnonymous())
    return known.factor() >= 0 ? position : b.add(position, b.dim(x, axis));
  return array::wrapNegative(b, position, b.dim(x, axis));
}

Value sliceOf(const Node &node, Builder &b, Value x) {
  int64_t axis = node.axis(x, "dim", 0);
  Value start = node.has("start") ? node.tensor("start") : b.intScalar(0);
  Value end = node.has("end") ? node.tensor("end") : b.intScalar(INT32_MAX);
  Value step = node.size("step", 1);
  require(!(splatOf(step) <= 0.0), "the step must be positive");
  // Where the program knows that the end is in range, the result keeps that size's symbol.
  if (splatOf(start) == 0.0 && splatOf(step) == 1.0 && node.op() == "slice" && !constantOf(end) &&
      knownSize(end) == node.result().shape()[axis])
    return b.slice(x, axis, 0, end);
  if (splatOf(start) == 0.0 && splatOf(step) == 1.0 && splatOf(end) >= INT32_MAX)
    return x;
  array::StridedSlice sliced(b, x);
  sliced.restrict(axis, start, end, step);
  return sliced.build();
}

/// A small table that is filled in piece by piece then stays one constant.
Value foldedIfSmall(Builder &b, Value x) {
  constexpr int64_t mostElements = 1 << 14;
  bool isSmall = shapeOf(x).isStatic() && shapeOf(x).elementCount().size() <= mostElements;
  std::optional<Tensor> known = isSmall && !isQuantized(x) ? computeConstant(x) : std::nullopt;
  return known ? b.constant(*known) : x;
}

/// `whole` with `part` from `start` on.
Value withPartAt(Builder &b, Value whole, Value part, int64_t axis, Value start) {
  if (part = foldedIfSmall(b, part); constantOf(part))
    whole = foldedIfSmall(b, whole);
  Dim length = shapeOf(whole)[axis];
  Dim count = shapeOf(part)[axis];
  if (length == count)
    return part;
  if (!constantOf(start) || !length.isStatic() || !count.isStatic()) {
    SmallVector<Operand> corner(rankOf(whole), 0);
    corner[axis] = start;
    return b.op<DynamicUpdateSliceOp>({whole, part, b.vector(corner)});
  }
  int64_t begin = constantInts(start)->front();
  int64_t end = begin + count.size();
  Values parts{part};
  if (begin > 0)
    parts.insert(parts.begin(), b.slice(whole, axis, 0, begin));
  if (end < length.size())
    parts.push_back(b.slice(whole, axis, end, length.size() - end));
  return b.concat(parts, axis);
}

Value sliceBack(const Node &node, Builder &b, Value changed, size_t = 0) {
  Value x = node.self();
  int64_t axis = node.axis(x, "dim", 0);
  Value start =
      node.has("start") ? array::saturatedToInt32(b, node.tensor("start")) : b.intScalar(0);
  start = b.maximum(fromStart(b, start, x, axis), 0);
  node.ignoreAttrs({"end"});
  if (shapeOf(changed)[axis] == 0)
    return x;
  if (splatOf(node.size("step", 1)) == 1.0)
    return withPartAt(b, x, changed, axis, start);
  Value rows = b.add(b.mul(b.range(b.dim(changed, axis)), node.size("step")), start);
  Value moved = array::scatterRows(b, b.moveAxis(x, axis, 0), rows, b.moveAxis(changed, axis, 0),
                                   array::Combiner::Replace);
  return b.moveAxis(moved, 0, axis);
}

Value selectedPosition(const Node &node, Builder &b) {
  return fromStart(b, node.size(node.has("index") ? "index" : "start"), node.self(),
                   node.axis(node.self()));
}

Values select(const Node &node, Builder &b) {
  Value x = node.self();
  Value position = selectedPosition(node, b);
  int64_t axis = node.axis(x);
  if (!constantOf(position))
    return {b.gather(x, position, axis)};
  return {b.squeeze(b.slice(x, axis, position, 1), axis)};
}

Values narrow(const Node &node, Builder &b) {
  return {
      b.slice(node.self(), node.axis(node.self()), selectedPosition(node, b), node.size("length"))};
}

Value selectBack(const Node &node, Builder &b, Value changed, size_t = 0) {
  Value x = node.self();
  int64_t axis = node.axis(x);
  return withPartAt(b, x, rankOf(changed) < rankOf(x) ? b.expandDims(changed, axis) : changed, axis,
                    selectedPosition(node, b));
}

/// The size of each part. The program has fixed their number.
Values partSizes(const Node &node, Builder &b, int64_t axis) {
  Value length = b.dim(node.self(), axis);
  auto count = static_cast<int64_t>(node.resultCount());
  const Argument &given = node.at(1);
  if (given.key.starts_with("tensor"))
    unsupported("the places to split at must be numbers");
  Values sizes = node.sizes(given.key);
  if (given.key == "indices") {
    sizes.push_back(length);
    Value previous = b.intScalar(0);
    for (Value &size : sizes) {
      Value end = nn::clamp(b, fromStart(b, size, node.self(), axis), 0, length);
      size = b.sub(end, std::exchange(previous, end));
      if (splatOf(size) < 0.0)
        unsupported("the places to split at must be in order");
    }
  }
  if (given.isList)
    return sizes;
  require(count > 0 && !(splatOf(sizes[0]) <= 0.0), "it splits into nothing");
  if (given.key == "sections")
    return llvm::map_to_vector<4>(llvm::seq(count), [&](int64_t index) {
      return b.floorDiv(b.add(length, count - 1 - index), count);
    });
  Value each =
      given.key == "chunks" ? b.floorDiv(b.add(length, b.sub(sizes[0], 1)), sizes[0]) : sizes[0];
  sizes.assign(count - 1, each);
  sizes.push_back(b.sub(length, b.mul(each, count - 1)));
  return sizes;
}

Values split(const Node &node, Builder &b) {
  Value x = node.self();
  int64_t axis = node.axis(x, "dim", 0);
  Values sizes = partSizes(node, b, axis);
  int64_t count = std::ssize(sizes);
  if (count == 1 ||
      llvm::all_of(sizes, [&](Value size) { return knownSize(size) * count == shapeOf(x)[axis]; }))
    return b.split(x, axis, count);
  return b.ops<SplitVOp>({x, vectorOf(b, sizes), b.intScalar(axis)}, {{"num_splits", count}},
                         count);
}

Values unbind(const Node &node, Builder &b) {
  return b.unpack(node.self(), node.axis(node.self(), "dim", 0));
}

Value splitBack(const Node &node, Builder &b, Value changed, size_t index) {
  bool isUnbound = node.op() == "unbind";
  Values parts = isUnbound ? unbind(node, b) : split(node, b);
  parts[index] = changed;
  int64_t axis = node.axis(node.self(), "dim", 0);
  return isUnbound ? b.pack(parts, axis) : b.concat(parts, axis);
}

Values joinedParts(const Node &node, Builder &b) {
  Values parts = node.tensors("tensors");
  require(!parts.empty() && !llvm::is_contained(parts, Value()), "a tensor is missing");
  for (Value &part : parts)
    part = b.cast(part, node.type());
  return parts;
}

Values concat(const Node &node, Builder &b) {
  Values parts = joinedParts(node, b);
  // An empty vector may be joined to a tensor of any shape.
  llvm::erase_if(parts, [](Value part) { return shapeOf(part).elementCount() == 0; });
  return {b.concat(parts, node.integer("dim", 0))};
}

Values stack(const Node &node, Builder &b) {
  return {b.pack(joinedParts(node, b), node.integer("dim", 0))};
}

Value diagonalOf(const Node &node, Builder &b, Value x) {
  bool countsFromEnd = node.op() == "linalg_diagonal" || node.op() == "diag_embed";
  int64_t first = node.axis(x, "dim1", countsFromEnd ? -2 : 0);
  int64_t second = node.axis(x, "dim2", countsFromEnd ? -1 : 1);
  int64_t offset = node.integer("offset", 0);
  Ints order = sequence(0, rankOf(x));
  llvm::erase_if(order, [&](int64_t axis) { return axis == first || axis == second; });
  Ints groups(order.size(), 1);
  groups.push_back(2);
  order.append({first, second});
  Value columns = b.dim(x, second);
  int64_t top = std::max<int64_t>(-offset, 0);
  int64_t left = std::max<int64_t>(offset, 0);
  Value count = b.maximum(b.minimum(b.sub(b.dim(x, first), top), b.sub(columns, left)), 0);
  Value positions =
      b.add(b.mul(b.range(count), b.add(columns, 1)), b.add(b.mul(columns, top), left));
  return b.gather(array::mergeAxes(b, b.transpose(x, order), groups), positions, -1);
}

Ints staticSizes(ArrayRef<Size> sizes) {
  if (!llvm::all_of(sizes, std::mem_fn(&Size::isStatic)))
    unsupported("the sizes must be static");
  return llvm::map_to_vector<6>(
      sizes, [](const Size &size) { return within32Bits(size.number, "a stride"); });
}

/// The order in which axes lie in memory. Nothing if they leave gaps, or overlap.
std::optional<Ints> denseOrder(ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  Ints order = sequence(0, std::ssize(sizes));
  llvm::stable_sort(order, [&](int64_t x, int64_t y) {
    return sizes[x] != 1 && (sizes[y] == 1 || strides[x] > strides[y]);
  });
  int64_t next = 1;
  for (int64_t axis : llvm::reverse(order))
    if (sizes[axis] != 1 && std::exchange(next, checkedMul(next, sizes[axis])) != strides[axis])
      return std::nullopt;
  return order;
}

Value stridedViewOf(const Node &node, Builder &b, Value x) {
  const Declaration &own = node.declared(node.at(0));
  std::optional<Ints> order = denseOrder(staticSizes(own.sizes), staticSizes(own.strides));
  int64_t base = staticSizes(own.offset).front();
  int64_t start = node.integer("storage_offset", base) - base;
  Ints sizes = node.integers("size");
  Ints strides = node.perAxis("stride", std::ssize(sizes));
  int64_t last = start;
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    require(size >= 0 && stride >= 0, "a size or a stride is negative");
    last = checkedAdd(last, (size - 1) * stride);
  }
  int64_t count = shapeOf(x).elementCount().size();
  if (!order || start < 0 || last >= count)
    unsupported("it may read memory outside its tensor");
  Value memory = array::flatten(b, b.transpose(x, *order));
  if (std::optional<Ints> wanted = denseOrder(sizes, strides); wanted && product(sizes) == count) {
    Ints stored(sizes.size());
    Ints back(sizes.size());
    for (auto [place, axis] : llvm::enumerate(*wanted)) {
      stored[place] = sizes[axis];
      back[axis] = static_cast<int64_t>(place);
    }
    return b.transpose(b.reshape(memory, stored), back);
  }
  Value positions = b.intScalar(start);
  for (auto [size, stride] : llvm::zip_equal(sizes, strides))
    positions = b.add(b.expandDims(positions, -1), b.mul(b.range(size), b.intScalar(stride)));
  return b.gather(memory, positions);
}

Values unfold(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.self());
  int64_t axis = node.axis(x, "dimension");
  nn::WindowAxis window = nn::axesOf({.strides = {node.integer("step")}}, node.integer("size"))[0];
  return {b.moveAxis(nn::framesAlong(b, x, axis, window), axis + 1, -1)};
}

template <auto View> Values viewed(const Node &node, Builder &b) {
  return {View(node, b, node.self())};
}

template <auto View> Values scatteredThrough(const Node &node, Builder &b) {
  return {scatterBack(b, node.self(), node.input(1, node.type()),
                      [&](Value positions) { return View(node, b, positions); })};
}

template <Value (*Back)(const Node &, Builder &, Value, size_t)>
Values writtenBack(const Node &node, Builder &b) {
  return {Back(node, b, node.input(1, node.type()), 0)};
}

Values embedDiagonal(const Node &node, Builder &b) {
  Value zeros = b.fill(b.ints(node.result().shape().sizes()), array::zeroScalar(b, node.type()));
  return {scatterBack(b, zeros, node.self(),
                      [&](Value positions) { return diagonalOf(node, b, positions); })};
}

Values triangle(const Node &node, Builder &b) {
  Value bound = node.size("diagonal", 0);
  bool isUpper = node.op() == "triu";
  return {
      array::keepDiagonals(b, node.self(), isUpper ? bound : Value(), isUpper ? Value() : bound)};
}

/// The amounts start at the last axis.
Values pad(const Node &node, Builder &b) {
  using enum array::PadMode;
  Value x = node.self();
  auto mode = node.choiceAttr<array::PadMode>(
      "mode",
      {{"constant", Constant}, {"reflect", Reflect}, {"replicate", Edge}, {"circular", Wrap}});
  if (node.op().starts_with("re"))
    mode = node.op().starts_with("reflection") ? Reflect : Edge;
  Values given = node.sizes(node.at(1).key);
  require(given.size() % 2 == 0 && std::ssize(given) <= 2 * rankOf(x),
          "the padding does not fit shape ", shapeOf(x));
  SmallVector<Operand> amounts(2 * rankOf(x), 0);
  for (auto [index, amount] : llvm::enumerate(given))
    amounts[(amounts.size() - 1 - index) ^ 1U] = amount;
  Value value = node.optional("value", dtypeOf(x));
  if (mode != Edge && mode != Reflect)
    return {array::pad(b, x, b.vector(amounts), mode, mode == Constant ? value : Value())};
  // What is repeated may itself be cropped.
  Value table = b.vector(amounts);
  return {
      array::pad(b, array::pad(b, x, b.maximum(table, 0), mode), b.minimum(table, 0), Constant)};
}

constexpr const char *withinTensor = "Of static sizes, and within its tensor.";

const Lowerings slicingLowerings = {
    view("slice", viewed<sliceOf>, sliceBack),
    view("select", select, selectBack),
    view("narrow", narrow, selectBack),
    view("split split_with_sizes chunk tensor_split unsafe_split unsafe_chunk "
         "unsafe_split_with_sizes",
         split, splitBack),
    view("unbind", unbind, splitBack),
    view("diagonal linalg_diagonal", viewed<diagonalOf>),
    view("as_strided", viewed<stridedViewOf>, nullptr, Sharing::Always, withinTensor),
    view("unfold", unfold),
    anyType("slice_scatter", writtenBack<sliceBack>),
    anyType("select_scatter", writtenBack<selectBack>),
    {"diagonal_scatter", scatteredThrough<diagonalOf>},
    {"as_strided_scatter", scatteredThrough<stridedViewOf>, withinTensor},
    {"diag_embed", embedDiagonal, "Of static sizes."},
    {"tril triu", triangle},
    anyType("cat concat concatenate", concat),
    anyType("stack", stack),
    anyType("pad constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d "
            "replication_pad1d replication_pad2d replication_pad3d",
            pad),
};

} // namespace
} // namespace graphkiln::torch
