// Ops that cut tensors, join them, or pad them.

#include "decompose/array/Padding.h"
#include "import/onnx/lowerings/Common.h"
#include "import/onnx/lowerings/ComputedAxes.h"

namespace graphkiln::onnx {
namespace {

Values slice(const Node &node, Builder &b) {
  Value x = node.input(0);
  bool hasInputs = node.hasInput(1);
  // The lists have one length, which any of them may tell.
  int64_t count = -1;
  for (size_t index = 1; index < node.inputCount(); ++index)
    if (node.hasInput(index) && shapeOf(node.input(index)).isStatic())
      count = shapeOf(node.input(index)).elementCount().size();
  auto list = [&](StringRef name, size_t index) {
    if (hasInputs)
      return elementsOfVector(b, shapeOf(node.input(index)).isStatic()
                                     ? node.input(index)
                                     : b.reshape(node.input(index), count));
    Ints numbers = node.wideIntsAttr(name);
    return elementsOfVector(b, b.constant(Tensor::from<int64_t>(std::ssize(numbers), numbers)));
  };
  Values starts = list("starts", 1);
  Values ends = list("ends", 2);
  Values steps = node.hasInput(4) ? list("steps", 4) : Values(starts.size(), b.intScalar(1));
  Ints axes;
  if (areComputed(node.optionalInput(3))) {
    axes = sequence(0, rankOf(x));
    starts = forEachAxis(b, node.input(3), starts, rankOf(x), 0);
    ends = forEachAxis(b, node.input(3), ends, rankOf(x), INT32_MAX);
    steps = node.hasInput(4) ? forEachAxis(b, node.input(3), steps, rankOf(x), 1)
                             : Values(axes.size(), b.intScalar(1));
  } else {
    std::optional<Ints> given = node.intsArgument("axes", 3, hasInputs ? 1 : 10);
    axes = normalizedAxes(given.value_or(sequence(0, std::ssize(starts))), rankOf(x));
  }
  require(llvm::all_equal({starts.size(), ends.size(), steps.size(), axes.size()}),
          "starts, ends, axes and steps differ in length");
  if (axes.empty())
    return {x};
  array::StridedSlice sliced(b, x);
  for (auto [axis, start, end, step] : llvm::zip_equal(axes, starts, ends, steps))
    sliced.restrict(axis, start, end, step);
  return {sliced.build()};
}

Values concat(const Node &node, Builder &b) {
  Values parts = node.inputs();
  int64_t axis = node.intAttr("axis");
  Value first = parts.front();
  // Exporters join empty tensors of any shape, as PyTorch allows.
  llvm::erase_if(parts, [&](Value part) {
    Shape shape = shapeOf(part);
    return shape.hasRank() && shape.rank() > 0 && shape[shape.rank() == 1 ? 0 : axis] == 0;
  });
  return {parts.empty() ? first : b.concat(parts, axis)};
}

/// Equal parts, of which the last may be smaller.
Value evenSizes(Builder &b, Value length, int64_t count) {
  Value part = b.floorDiv(b.add(length, count - 1), count);
  Values sizes(count - 1, part);
  sizes.push_back(b.sub(length, b.mul(part, count - 1)));
  return vectorOf(b, sizes);
}

Values split(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t axis = node.axisAttr(rankOf(x), 0);
  auto count = static_cast<int64_t>(node.outputCount());
  require(node.intAttr("num_outputs", count) == count, "num_outputs is not the number of outputs");
  Value sizes;
  if (node.hasInput(1))
    sizes = node.sizesInput(1);
  else if (node.opset() < 13 && node.hasAttr("split"))
    sizes = b.ints(node.intsAttr("split"));
  else if (node.intAttr("num_outputs", 0) != 0 && !shapeOf(x)[axis].dividedBy(count))
    sizes = evenSizes(b, b.dim(x, axis), count);
  else
    return b.split(x, axis, count);
  return b.ops<SplitVOp>({x, sizes, b.intScalar(axis)}, {{"num_splits", count}}, count);
}

Values pad(const Node &node, Builder &b) {
  using enum array::PadMode;
  Value x = node.input(0);
  int64_t rank = rankOf(x);
  auto mode = node.choiceAttr<array::PadMode>(
      "mode", {{"constant", Constant}, {"reflect", Reflect}, {"edge", Edge}, {"wrap", Wrap}});
  bool hasInputs = node.opset() >= 11;
  Values pads = elementsOfVector(b, hasInputs ? node.sizesInput(1) : b.ints(node.intsAttr("pads")));
  Ints axes = sequence(0, rank);
  if (areComputed(node.optionalInput(3))) {
    Values after =
        forEachAxis(b, node.input(3), ArrayRef(pads).drop_front(pads.size() / 2), rank, 0);
    pads = forEachAxis(b, node.input(3), ArrayRef(pads).take_front(pads.size() / 2), rank, 0);
    pads.append(after);
  } else if (node.hasInput(3)) {
    axes = normalizedAxes(node.intsInput(3), rank);
  }
  require(pads.size() == 2 * axes.size(), "there are ", pads.size(), " pads for ", axes.size(),
          " axes");
  SmallVector<Operand> amounts(2 * rank, 0);
  for (auto [index, axis] : llvm::enumerate(axes)) {
    amounts[2 * axis] = pads[index];
    amounts[2 * axis + 1] = pads[axes.size() + index];
  }
  Value filler;
  if (!hasInputs)
    filler = b.scalarLike(x, node.floatAttr("value", 0));
  else if (node.hasInput(2) && shapeOf(node.input(2)).elementCount() != 0)
    filler = node.scalarInput(2);
  Value table = b.vector(amounts);
  auto type = dyn_cast<mlir::quant::UniformQuantizedType>(elementTypeOf(node.rawInput(0)));
  if (!type)
    return {array::pad(b, x, table, mode, mode == Constant ? filler : Value())};
  // A quantised tensor keeps its scale, in which the filler is counted too.
  Value steps = b.sub(filler ? Operand(toFloat(b, filler)) : 0, type.getZeroPoint());
  Value padded = array::pad(b, b.op<DequantizeOp>(node.rawInput(0)), table, mode,
                            mode == Constant ? b.mul(steps, type.getScale()) : Value());
  return {b.typedOp<QuantizeOp>(type, padded)};
}

Values centerCropPad(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t rank = rankOf(x);
  Ints axes = normalizedAxes(node.intsAttr("axes", sequence(0, rank)), rank);
  Values sizes = elementsOfVector(b, node.sizesInput(1));
  require(sizes.size() == axes.size(), "there are ", sizes.size(), " sizes for ", axes.size(),
          " axes");
  SmallVector<Operand> amounts(2 * rank, 0);
  for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
    Value growth = b.sub(size, b.dim(x, axis));
    Value before = b.div(growth, 2);
    amounts[2 * axis] = before;
    amounts[2 * axis + 1] = b.sub(growth, before);
  }
  return {array::pad(b, x, b.vector(amounts), array::PadMode::Constant)};
}

Values reverseSequence(const Node &node, Builder &b) {
  return {b.op<ReverseSequenceOp>(
      {node.input(0), node.sizesInput(1)},
      {{"seq_dim", node.intAttr("time_axis", 0)}, {"batch_dim", node.intAttr("batch_axis", 1)}})};
}

const Lowerings slicingLowerings = {
    {"Slice DynamicSlice", slice, "", OnQuantized::KeepScale},
    {"Concat", concat},
    {"Split", split, "", OnQuantized::KeepScale},
    {"Pad", pad},
    {"CenterCropPad", centerCropPad},
    {"ReverseSequence", reverseSequence},
};

} // namespace
} // namespace graphkiln::onnx
