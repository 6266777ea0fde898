// Ops that read a shape or a type, or show a whole tensor in another.

#include "decompose/ComputeType.h"
#include "decompose/nn/Complex.h"
#include "import/torch/lowerings/Common.h"
#include "support/Job.h"

namespace graphkiln::torch {
namespace {

Values same(const Node &node, Builder &) { return {node.raw(0)}; }

Values dropout(const Node &node, Builder &b) {
  if (node.number("p") != 0 && node.boolAttr("train", true))
    unsupported("the model is in training mode\ncall its eval() before the export");
  node.ignoreAttrs({"train"});
  return {node.self(), b.fill(b.shape(node.self()), b.intScalar(1, DType::Bool))};
}

Value converted(const Node &node, Builder &b, Value x) {
  DType target = node.result().type();
  if (isComplex(target))
    return isComplex(dtypeOf(x)) ? x : nn::joinComplex(b, nn::splitComplex(b, toFloat(b, x)));
  if (isComplex(dtypeOf(x)))
    x = target == DType::Bool ? b.op<ComplexAbsOp>(x) : nn::splitComplex(b, x).real;
  if (node.type() == DType::Float64)
    return b.cast(x, target);
  if (target == DType::Float64) {
    if (!constantOf(x))
      warn("the model computes in float64, and the result in float32");
    return node.session.float64.cast(b, x);
  }
  return node.session.computesIn16Bits ? b.cast(x, node.type()) : roundedTo(b, x, target);
}

Values to(const Node &node, Builder &b) {
  node.ignoreAttrs({"other"});
  bool keepsType = node.declared(node.at(0)).typeNumber == node.result().typeNumber;
  return {keepsType ? node.raw(0) : converted(node, b, node.self())};
}

Values copy(const Node &node, Builder &b) {
  return {b.broadcastTo(converted(node, b, node.input(1)), b.shape(node.self()))};
}

Values viewAsType(const Node &node, Builder &b) {
  DType from = node.declared(node.at(0)).type();
  DType target = node.result().type();
  if (computeType(from) != from || computeType(target) != target ||
      bitWidth(from) != bitWidth(target))
    unsupported("only integers and float32 of one width can be reinterpreted");
  return {array::bitsAs(b, node.self(), target)};
}

Values reshape(const Node &node, Builder &b) {
  Value x = node.self();
  Values sizes = node.sizes(node.at(1).key);
  if (Shape known = node.result().shape(); known.isStatic())
    return {b.reshape(x, known.sizes())};
  return {b.reshapeTo(x, vectorOf(b, sizes))};
}

Values reshapeAs(const Node &node, Builder &b) {
  return {b.reshapeTo(node.self(), b.shape(node.input(1)))};
}

Values flatten(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.self());
  int64_t first = node.axis(x, "start_dim", 0);
  int64_t count = node.axis(x, "end_dim", -1) - first + 1;
  require(count > 0, "the first axis lies after the last");
  Ints groups(rankOf(x) - count + 1, 1);
  groups[first] = count;
  return {array::mergeAxes(b, x, groups)};
}

Values unflatten(const Node &node, Builder &b) {
  Value x = node.self();
  Values sizes = b.dims(withAnAxis(b, x));
  Values parts = node.sizes("sizes");
  Value *place = sizes.erase(sizes.begin() + node.axis(x));
  sizes.insert(place, parts.begin(), parts.end());
  return {b.reshapeTo(x, vectorOf(b, sizes))};
}

/// The program has decided which axes go: an open one stays.
Values squeeze(const Node &node, Builder &b) {
  Value x = node.self();
  bool listsNone =
      node.has("dim") && node.argument("dim").isList && node.argument("dim").items.empty();
  Ints axes = listsNone ? Ints() : reducedAxes(node, x);
  Shape declared = node.declared(node.at(0)).shape();
  llvm::erase_if(axes, [&](int64_t axis) { return declared[axis] != 1; });
  return {b.squeeze(x, axes)};
}

Values unsqueeze(const Node &node, Builder &b) {
  return {b.expandDims(node.self(), node.integer("dim"))};
}

Value reshapeBack(const Node &node, Builder &b, Value changed, size_t) {
  return b.reshapeTo(changed, b.shape(node.self()));
}

Ints permutationOf(const Node &node) {
  int64_t rank = rankOf(node.self());
  Ints order = sequence(0, rank);
  StringRef op = node.op();
  auto axes = [&](size_t index) {
    Ints listed = node.integers(node.at(index).key);
    for (int64_t &axis : listed)
      axis = normalizeAxis(axis, std::max<int64_t>(rank, 1));
    return listed;
  };
  if (op == "permute")
    return axes(1);
  if (node.inputCount() == 1) {
    std::reverse(op.starts_with("m") && rank > 2 ? order.end() - 2 : order.begin(), order.end());
    return order;
  }
  Ints from = axes(1);
  Ints to = axes(2);
  require(from.size() == to.size(), "the axes ", from, " and ", to, " do not pair up");
  if (rank == 0 || from.empty())
    return order;
  if (!op.starts_with("move")) {
    std::swap(order[from.front()], order[to.front()]);
    return order;
  }
  llvm::erase_if(order, [&](int64_t axis) { return llvm::is_contained(from, axis); });
  for (int64_t place = 0; place < rank; ++place)
    if (const int64_t *found = llvm::find(to, place); found != to.end())
      order.insert(order.begin() + std::min(place, std::ssize(order)), from[found - to.begin()]);
  return order;
}

Values permute(const Node &node, Builder &b) {
  if (node.op().ends_with("H") && isComplex(node.type()))
    unsupported("complex numbers are not supported here");
  return {b.transpose(node.self(), permutationOf(node))};
}

Value permuteBack(const Node &node, Builder &b, Value changed, size_t) {
  Ints order = permutationOf(node);
  Ints back(order.size());
  for (auto [place, axis] : llvm::enumerate(order))
    back[axis] = static_cast<int64_t>(place);
  return b.transpose(changed, back);
}

Values expand(const Node &node, Builder &b) {
  Value x = node.self();
  Values sizes = node.op() == "expand_as" ? b.dims(node.input(1)) : node.sizes("size");
  for (int64_t axis = -std::ssize(sizes); axis < 0; ++axis)
    if (splatOf(sizes.end()[axis]) == -1.0)
      sizes.end()[axis] = b.dim(x, axis);
  return {b.broadcastTo(x, vectorOf(b, sizes))};
}

Values listedTensors(const Node &node) {
  Values all = node.tensors("tensors");
  require(!all.empty() && !llvm::is_contained(all, Value()), "a tensor is missing");
  return all;
}

Values broadcastAll(Builder &b, Values all) {
  Value whole = toBool(b, all.front());
  for (Value each : all)
    whole = b.logicalOr(whole, toBool(b, each));
  for (Value &each : all)
    each = b.broadcastTo(each, b.shape(whole));
  return all;
}

Values meshGrid(const Node &node, Builder &b) {
  Values lines = listedTensors(node);
  Ints axes = sequence(0, std::ssize(lines));
  if (node.choiceAttr<bool>("indexing", {{"ij", false}, {"xy", true}}) && axes.size() > 1)
    std::swap(axes[0], axes[1]);
  Values sizes(lines.size());
  for (auto [line, axis] : llvm::zip_equal(lines, axes))
    sizes[axis] = array::countOf(b, line);
  for (auto [line, axis] : llvm::zip_equal(lines, axes))
    line =
        b.broadcastTo(array::withUnitAxes(b, withAnAxis(b, line), 0, std::ssize(axes) - axis - 1),
                      vectorOf(b, sizes));
  return lines;
}

Values tile(const Node &node, Builder &b) {
  Value x = node.self();
  Values counts = node.sizes(node.at(1).key);
  x = array::withUnitAxes(b, x, std::max<int64_t>(std::ssize(counts) - rankOf(x), 0), 0);
  counts.insert(counts.begin(), rankOf(x) - std::ssize(counts), b.intScalar(1));
  return {counts.empty() ? x : b.op<TileOp>({x, vectorOf(b, counts)})};
}

Values flip(const Node &node, Builder &b) {
  Value x = node.self();
  for (int64_t axis : node.has("dims") ? node.integers("dims") : Ints{node.op() == "fliplr"})
    x = array::reverse(b, withAnAxis(b, x), axis);
  return {x};
}

Values roll(const Node &node, Builder &b) {
  Ints axes = node.integers("dims", Ints());
  Value x = axes.empty() ? array::flatten(b, node.self()) : node.self();
  axes.resize(std::max<size_t>(axes.size(), 1));
  Values shifts = node.sizes("shifts");
  require(shifts.size() == axes.size(), "the shifts do not fit the axes");
  for (auto [axis, shift] : llvm::zip_equal(axes, shifts))
    x = array::roll(b, x, axis, shift);
  return {b.reshapeTo(x, b.shape(node.self()))};
}

Values stride(const Node &node, Builder &b) {
  const Declaration &tensor = node.declared(node.at(0));
  Size size = node.has("dim")
                  ? tensor.strides[normalizeAxis(node.integer("dim"), std::ssize(tensor.strides))]
                  : tensor.offset;
  if (!size.isStatic())
    unsupported("strides and offsets must be static");
  return {b.intScalar(size.number)};
}

Values isContiguous(const Node &node, Builder &b) {
  const Declaration &tensor = node.declared(node.at(0));
  int64_t next = 1;
  bool holds = true;
  for (auto [size, stride] : llvm::reverse(llvm::zip_equal(tensor.sizes, tensor.strides))) {
    if (size.number < 0 || stride.number < 0 || node.has("memory_format"))
      unsupported("the layout is not known");
    holds &= size.number == 1 || stride.number == next;
    next = checkedMul(next, size.number);
  }
  return {b.intScalar(holds || next == 0, DType::Bool)};
}

constexpr LoweringEntry reshaping(const char *ops, Lowering lower,
                                  Sharing sharing = Sharing::Always, const char *note = "") {
  return view(ops, lower, reshapeBack, sharing, note);
}

constexpr const char *notInTraining = "Not in training mode.";

const Lowerings shapeLowerings = {
    reshaping("alias detach lift_fresh positive requires_grad prims.view_of", same),
    reshaping("contiguous", same, Sharing::IfLayoutAllows),
    reshaping("resolve_conj resolve_neg", same, Sharing::Perhaps),
    anyType("clone", same),
    reshaping("dropout feature_dropout alpha_dropout feature_alpha_dropout", dropout,
              Sharing::Always, notInTraining),
    {"native_dropout", dropout, notInTraining},
    reshaping("to type_as", to, Sharing::IfLayoutAllows),
    anyType("_to_copy prims.convert_element_type", to),
    anyType("copy", copy),
    reshaping("view.dtype", viewAsType, Sharing::Perhaps,
              "Between integers and float32 of one width."),
    reshaping("view _unsafe_view", reshape),
    reshaping("reshape", reshape, Sharing::IfLayoutAllows),
    reshaping("view_as reshape_as", reshapeAs, Sharing::IfLayoutAllows),
    reshaping("flatten ravel", flatten, Sharing::IfLayoutAllows),
    reshaping("unflatten", unflatten),
    reshaping("squeeze", squeeze),
    reshaping("unsqueeze", unsqueeze),
    view("permute transpose swapaxes swapdims movedim moveaxis t numpy_T mT mH matrix_H", permute,
         permuteBack),
    view("expand expand_as broadcast_to", expand),
    {"broadcast_tensors",
     [](const Node &node, Builder &b) { return broadcastAll(b, listedTensors(node)); }, "",
     Sharing::Perhaps},
    {"meshgrid", meshGrid, "", Sharing::Perhaps},
    anyType("repeat tile", tile),
    anyType("flip fliplr flipud", flip),
    anyType("roll", roll),
    anyType("sym_size", [](const Node &node,
                           Builder &b) { return Values{b.dim(node.raw(0), node.integer("dim"))}; }),
    anyType("sym_numel",
            [](const Node &node, Builder &b) { return Values{array::countOf(b, node.raw(0))}; }),
    anyType("sym_stride sym_storage_offset", stride, "If it is static."),
    anyType("sym_is_contiguous", isContiguous),
    {"item _local_scalar_dense",
     [](const Node &node, Builder &b) { return Values{b.reshape(node.promoted(), {})}; }},
};

} // namespace
} // namespace graphkiln::torch
