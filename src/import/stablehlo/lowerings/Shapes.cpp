// Ops that make tensors or move their elements.

#include "decompose/nn/Window.h"
#include "import/stablehlo/lowerings/Common.h"
#include "lite/FullInputs.h"
#include "support/Printable.h"

namespace graphkiln::stablehlo {
namespace {

Arrays constantArray(const Node &node, Builder &b) {
  return {node.interpreter.constant(b, node.source)};
}

/// Repeats `input`, whose axes go to `places`.
Array repeatedTo(Builder &b, Array input, ArrayRef<int64_t> places, ArrayRef<Value> sizes) {
  require(std::ssize(places) == input.rank(), "the axes ", places, " do not fit ", input.shape());
  Ints sorted(places);
  llvm::sort(sorted);
  input = transposed(b, input, placesOf(sorted, places));
  Array result(input.data,
               llvm::map_to_vector(sizes, [](Value size) { return Array::Axis::repeated(size); }));
  for (auto [axis, place] : llvm::zip(input.axes, sorted))
    if (axis.source >= 0)
      result.axes[place] = axis;
  return result;
}

Arrays broadcastInDim(const Node &node, Builder &b) {
  Values sizes = node.resultSizes(1);
  // This also leaves whole arrays alone that stand for scalars.
  if (sizes.empty())
    return {node.array(0)};
  return {repeatedTo(b, node.array(0), node.axesAttr("broadcast_dimensions", std::ssize(sizes)),
                     sizes)};
}

Arrays iota(const Node &node, Builder &b) {
  Values sizes = node.resultSizes(0);
  int64_t axis = node.axisIn("iota_dimension", std::ssize(sizes));
  return {repeatedTo(b, b.cast(b.range(sizes[axis]), node.type()), axis, sizes)};
}

Arrays uninitialized(const Node &node, Builder &b) {
  return {repeatedTo(b, array::zeroScalar(b, node.type()), {}, node.resultSizes(0))};
}

Arrays reshapeArray(const Node &node, Builder &b) {
  const Array &input = node.array(0);
  Values sizes = node.resultSizes(1);
  if (llvm::all_of(input.axes, [](const Array::Axis &axis) { return axis.source < 0; }))
    return {repeatedTo(b, Array(input.data, {}), {}, sizes)};
  // It may only add and drop axes of size 1.
  auto kept = llvm::filter_to_vector(sequence(0, input.rank()),
                                     [&](int64_t axis) { return input.dim(axis) != 1; });
  Array view(input.data, {});
  size_t next = 0;
  for (Value size : sizes) {
    if (splatOf(size) == 1)
      view.axes.emplace_back();
    else if (next < kept.size() && nn::knownSize(size) == input.dim(kept[next]))
      view.axes.push_back(input.axes[kept[next++]]);
  }
  if (next == kept.size() && view.axes.size() == sizes.size())
    return {view};
  return {b.reshapeTo(input.dense(b), array::vectorOf(b, sizes))};
}

Arrays transposeArray(const Node &node, Builder &b) {
  return {transposed(b, node.array(0), node.intsAttr("permutation"))};
}

Arrays reverseAxes(const Node &node, Builder &b) {
  Array result = node.array(0);
  for (int64_t axis : node.axesAttr("dimensions", result.rank()))
    if (result.axes[axis].source >= 0)
      result.data = array::reverse(b, result.data, result.axes[axis].source);
  return {result};
}

Arrays concatenate(const Node &node, Builder &b) {
  int64_t axis = node.axisIn("dimension", node.array(0).rank());
  // Parts that all have a new axis there, as those of `stack` do, need no reshapes.
  auto lacksAxis = [&](const Array &part) {
    return part.rank() == node.array(0).rank() && part.axes[axis].isUnit() &&
           rankOf(part.data) < part.rank() && part.rank() > 1;
  };
  if (node.arrays.size() > 1 && llvm::all_of(node.arrays, lacksAxis)) {
    Arrays parts(node.arrays);
    for (Array &part : parts)
      part.axes.erase(part.axes.begin() + axis);
    return {b.pack(denseValues(b, parts), axis)};
  }
  return {b.concat(denseValues(b, node.arrays), axis)};
}

/// `jnp.split` gives a slice for each part, where one op does for all. Null for any other slice.
Array asPartOfSplit(const Node &node, Builder &b, ArrayRef<Value> begin, ArrayRef<Value> end) {
  constexpr int64_t mostParts = 16;
  Array input = node.array(0);
  Value whole = node.source->getOperand(0);
  if (constantOf(input.data) || whole.hasNUsesOrMore(2 * mostParts))
    return {};
  int64_t count = llvm::count_if(whole.getUsers(), [&](Operation *op) {
    return kindOf(op) == node.op() && op->getResultTypes() == node.source->getResultTypes();
  });
  auto cut = llvm::filter_to_vector(sequence(0, input.rank()), [&](int64_t i) {
    return splatOf(begin[i]) != 0 || nn::knownSize(end[i]) != input.dim(i);
  });
  if (count < 2 || cut.size() != 1)
    return {};
  int64_t axis = cut.front();
  int64_t first = nn::knownSize(begin[axis]).sizeOrDynamic();
  int64_t size = nn::knownSize(end[axis]).sizeOrDynamic() - first;
  if (first < 0 || size < 2 || input.dim(axis) != size * count || first % size != 0 ||
      first / size >= count || input.axes[axis].source < 0)
    return {};
  input.data = b.split(input.data, input.axes[axis].source, count)[first / size];
  return input;
}

Arrays sliceArray(const Node &node, Builder &b) {

  int64_t rank = node.array(0).rank();
  auto bounds = [&](size_t index, StringRef name) {
    return node.hasInput(index) ? node.sizesInput(index, rank)
                                : scalarsOf(b, node.intsAttrOf(name, rank));
  };
  Values begin = bounds(1, "start_indices");
  Values end = bounds(2, "limit_indices");
  Ints steps = numbersOf(bounds(3, "strides"), "the step of a slice");
  if (Array part = steps == Ints(rank, 1) ? asPartOfSplit(node, b, begin, end) : Array())
    return {part};
  if (steps == Ints(rank, 1) && !llvm::all_of(begin, constantOf)) {
    for (auto [first, last] : llvm::zip(begin, end))
      last = distanceBetween(b, first, last);
    return {blockAt(node, b, node.array(0), begin, end)};
  }
  Array result = node.array(0);
  Values dataBegin(rankOf(result.data), b.intScalar(0));
  Values dataEnd = b.dims(result.data);
  Ints dataSteps(dataBegin.size(), 1);
  for (auto [axis, first, last, step] : llvm::zip(result.axes, begin, end, steps)) {
    require(step > 0, "a step is ", step);
    if (axis.source >= 0)
      std::tie(dataBegin[axis.source], dataEnd[axis.source], dataSteps[axis.source]) = {first, last,
                                                                                        step};
    else
      axis = Array::Axis::repeated(b.floorDiv(b.add(b.sub(last, first), step - 1), step));
  }
  result.data = sliced(b, result.data, dataBegin, dataEnd, dataSteps);
  for (Array::Axis &axis : result.axes)
    if (axis.source >= 0 && shapeOf(result.data)[axis.source] == 1)
      axis = {};
  return {result};
}

Arrays padArray(const Node &node, Builder &b) {
  int64_t rank = node.array(0).rank();
  auto amounts = [&](size_t index, StringRef name) {
    return node.hasInput(index) ? node.sizesInput(index, rank)
                                : scalarsOf(b, node.intsAttrOf(name, rank));
  };
  Values sides;
  for (auto [low, high] :
       llvm::zip(amounts(2, "edge_padding_low"), amounts(3, "edge_padding_high")))
    sides.append({low, high});
  Ints gaps = numbersOf(amounts(4, "interior_padding"), "the padding between elements");
  return {padded(b, node.input(0), sides, gaps, node.input(1))};
}

Arrays dimensionSize(const Node &node, Builder &b) {
  return {node.array(0).size(b, node.axisIn("dimension", node.array(0).rank()))};
}

Arrays unchanged(const Node &node, Builder &) { return Arrays(node.arrays); }

/// JAX demands that no open size is 0, among other things. Its message has marks such as `{0}`.
Arrays shapeAssertion(const Node &node, Builder &b) {
  if (node.stringAttr("error_message", "").contains("Expected value >= 1") &&
      !constantOf(node.input(0)))
    b.module()->setAttr(lite::fullInputsAttr, b.opBuilder().getUnitAttr());
  if (splatOf(node.input(0)) != 0)
    return {};
  std::string message = node.stringAttr("error_message", "").split(" Please see").first.str();
  for (size_t index = 1; index < std::min<size_t>(node.inputCount(), limits::rank); ++index) {
    std::string mark = text('{', index - 1, '}');
    std::optional<double> number = splatOf(node.input(index));
    for (size_t at = 0; number && (at = message.find(mark, at)) != std::string::npos;)
      message.replace(at, mark.size(), text(*number));
  }
  StringRef cause = message;
  cause.consume_front("Input shapes do not match the polymorphic shapes specification. ");
  constexpr size_t longestCause = 400;
  if (node.interpreter.failedAssertion.empty())
    node.interpreter.failedAssertion =
        text("JAX says: ", printable(cause.take_front(longestCause)));
  return {};
}

const Lowerings shapesLowerings{
    {"constant", constantArray, LoweringEntry::Elementwise},
    {"broadcast_in_dim", broadcastInDim, LoweringEntry::Elementwise},
    {"dynamic_broadcast_in_dim", broadcastInDim},
    {"iota dynamic_iota", iota},
    {"AllocateBuffer", uninitialized},
    {"reshape dynamic_reshape", reshapeArray},
    {"transpose", transposeArray},
    {"reverse", reverseAxes},
    {"concatenate", concatenate},
    {"slice real_dynamic_slice", sliceArray, LoweringEntry::Whole, "constant steps"},
    {"pad dynamic_pad", padArray, LoweringEntry::Whole, "constant padding between elements"},
    {"get_dimension_size", dimensionSize},
    {"optimization_barrier Sharding LayoutConstraint annotate_device_placement "
     "sdy.sharding_constraint sdy.reshard builtin.unrealized_conversion_cast "
     "xla.sdy.FuncResultSharding",
     unchanged, LoweringEntry::Elementwise},
    {"shape_assertion", shapeAssertion, LoweringEntry::Whole, "checked for fixed sizes only"},
};

} // namespace
} // namespace graphkiln::stablehlo
