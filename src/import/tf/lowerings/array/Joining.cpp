// Ops that join tensors, split them, repeat them or reorder them along an axis.

#include "import/tf/lowerings/array/Operands.h"
#include "support/Limits.h"

namespace graphkiln::tf {
namespace {

/// Graphs from early TensorFlow join empty vectors with tensors of any rank.
Values lowerConcat(const Node &node, Builder &b) {
  require(node.inputCount() > 1, "there is nothing to join");
  bool axisIsLast = node.op() == "ConcatV2";
  ArrayRef<Value> inputs = node.inputs().slice(axisIsLast ? 0 : 1, node.inputCount() - 1);
  int64_t axis = node.intInput(axisIsLast ? inputs.size() : 0);
  auto parts = llvm::filter_to_vector(inputs, [](Value x) { return shapeOf(x) != Shape{0}; });
  return {parts.empty() ? inputs.front() : b.concat(parts, axis)};
}

Values lowerParallelConcat(const Node &node, Builder &b) {
  node.ignoreAttrs({"shape"});
  return {b.concat(node.inputs(), 0)};
}

Values lowerConcatOffset(const Node &node, Builder &b) {
  Value first = node.input(1);
  int64_t rank = shapeOf(first)[0].size();
  Value isAxis = b.equal(b.range(rank), normalizeAxis(node.intInput(0), rank));
  Values offsets{array::zerosLike(b, first)};
  for (Value shape : node.inputs().drop_front().drop_back())
    offsets.push_back(b.add(offsets.back(), b.select(isAxis, shape, 0)));
  return offsets;
}

Values lowerPack(const Node &node, Builder &b) {
  return {b.pack(node.inputs(), node.intAttr("axis", 0))};
}

int64_t resultCount(const Node &node, StringRef attribute) {
  int64_t count = node.intAttr(attribute);
  require(count >= 0 && count <= limits::results, attribute, " cannot be ", count,
          "; the limit is ", limits::results);
  return count;
}

Values lowerUnpack(const Node &node, Builder &b) {
  int64_t count = resultCount(node, "num");
  int64_t axis = node.intAttr("axis", 0);
  if (count == 0)
    return {};
  return b.ops<UnpackOp>(node.input(0), {{"num", count}, {"axis", axis}}, count);
}

Values lowerSplit(const Node &node, Builder &b) {
  return b.split(node.input(1), node.intInput(0), resultCount(node, "num_split"));
}

Values lowerSplitV(const Node &node, Builder &b) {
  Value input = node.input(0);
  int64_t count = resultCount(node, "num_split");
  Value axis = b.intScalar(normalizeAxis(node.intInput(2), rankOf(input)));
  if (count == 1)
    return {input};
  return b.ops<SplitVOp>({input, int32Input(node, b, 1), axis}, {{"num_splits", count}}, count);
}

Values lowerTile(const Node &node, Builder &b) {
  Value input = node.input(0);
  if (shapeOf(input) == Shape() || splatOf(node.input(1)) == 1)
    return {input};
  return {b.op<TileOp>({input, int32Input(node, b, 1)})};
}

Values lowerReverse(const Node &node, Builder &b) {
  Value result = node.input(0);
  for (auto [axis, isReversed] : llvm::enumerate(node.intsInput(1)))
    if (isReversed != 0)
      result = array::reverse(b, result, static_cast<int64_t>(axis));
  return {result};
}

Values lowerReverseV2(const Node &node, Builder &b) {
  Value result = node.input(0);
  if (constantOf(node.input(1))) {
    for (int64_t axis : array::sortedAxes(node.intsInput(1), result))
      result = array::reverse(b, result, axis);
    return {result};
  }
  for (Value axis : b.unpack(int32Input(node, b, 1), 0))
    result = b.op<ReverseV2Op>({result, b.vector({b.floorMod(axis, rankOf(result))})});
  return {result};
}

Values lowerReverseSequence(const Node &node, Builder &b) {
  Value input = node.input(0);
  int64_t rank = rankOf(input);
  return {b.op<ReverseSequenceOp>(
      {input, node.input(1)}, {{"seq_dim", normalizeAxis(node.intAttr("seq_dim"), rank)},
                               {"batch_dim", normalizeAxis(node.intAttr("batch_dim", 0), rank)}})};
}

Values lowerRoll(const Node &node, Builder &b) {
  Value result = node.input(0);
  Values shifts = b.unpack(array::flatten(b, node.input(1)), 0);
  Ints axes = node.intsInput(2);
  require(shifts.size() == axes.size(), "each shift needs one axis");
  for (auto [shift, axis] : llvm::zip(shifts, axes))
    result = array::roll(b, result, axis, shift);
  return {result};
}

const Lowerings joiningLowerings{
    {"Concat ConcatV2", lowerConcat, "constant axis"},
    {"ParallelConcat", lowerParallelConcat},
    {"ConcatOffset", lowerConcatOffset, "constant axis"},
    {"Pack", lowerPack},
    {"Unpack", lowerUnpack},
    {"Split", lowerSplit, "constant axis"},
    {"SplitV", lowerSplitV, "constant axis"},
    {"Tile", lowerTile},
    {"Reverse", lowerReverse, "constant axes"},
    {"ReverseV2", lowerReverseV2},
    {"ReverseSequence", lowerReverseSequence},
    {"Roll", lowerRoll, "constant axes"},
};

} // namespace
} // namespace graphkiln::tf
