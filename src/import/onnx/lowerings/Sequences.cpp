#include "decompose/array/Indexing.h"
#include "import/onnx/Sequence.h"
#include "import/onnx/lowerings/Common.h"
#include "support/Limits.h"

namespace graphkiln::onnx {
namespace {

Values elements(const Node &node) { return elementsOf(node.rawInput(0)); }

/// `slots` is how many positions there are to choose from.
int64_t positionIn(const Node &node, size_t index, int64_t length, int64_t slots) {
  int64_t given = node.intInput(index);
  int64_t position = given < 0 ? given + length : given;
  require(position >= 0 && position < slots, "position ", given, " is outside a sequence of ",
          length);
  return position;
}

Values empty(const Node &node, Builder &b) {
  node.ignoreAttrs({"dtype"});
  return {makeSequence(b, {})};
}

Values construct(const Node &node, Builder &b) { return {makeSequence(b, node.inputs())}; }

Values length(const Node &node, Builder &b) {
  Value rows = rowsOf(node.rawInput(0));
  return {toInt64(b, rows ? b.dim(rows, 0) : b.intScalar(std::ssize(elements(node))))};
}

Value rowAt(const Node &node, Builder &b, Value rows) {
  return b.gather(rows,
                  array::wrapNegative(b, saturatedToInt32(b, node.scalarInput(1)), b.dim(rows, 0)));
}

Values at(const Node &node, Builder &b) {
  if (Value rows = rowsOf(node.rawInput(0)))
    return {rowAt(node, b, rows)};
  Values all = elements(node);
  int64_t count = std::ssize(all);
  if (lite::constantOf(node.input(1)))
    return {all[positionIn(node, 1, count, count)]};
  if (all.empty() || !llvm::all_equal(llvm::map_range(all, [](Value v) { return shapeOf(v); })))
    unsupported("the position must be constant, as the tensors may differ in shape");
  return {rowAt(node, b, b.pack(all, 0))};
}

Values insert(const Node &node, Builder &b) {
  Values all = elements(node);
  int64_t count = std::ssize(all);
  int64_t position = node.hasInput(2) ? positionIn(node, 2, count, count + 1) : count;
  all.insert(all.begin() + position, node.input(1));
  return {makeSequence(b, all)};
}

Values erase(const Node &node, Builder &b) {
  Values all = elements(node);
  int64_t count = std::ssize(all);
  require(count > 0, "the sequence is empty");
  all.erase(all.begin() + (node.hasInput(1) ? positionIn(node, 1, count, count) : count - 1));
  return {makeSequence(b, all)};
}

Values concatenate(const Node &node, Builder &b) {
  int64_t axis = node.intAttr("axis");
  bool addsAxis = node.boolAttr("new_axis");
  Value rows = rowsOf(node.rawInput(0));
  if (!rows)
    return {addsAxis ? b.pack(elements(node), axis) : b.concat(elements(node), axis)};
  if (addsAxis)
    return {b.moveAxis(rows, 0, axis)};
  Ints groups(rankOf(rows) - 1, 1);
  axis = normalizeAxis(axis, std::ssize(groups));
  groups[axis] = 2;
  return {array::mergeAxes(b, b.moveAxis(rows, 0, axis), groups)};
}

/// Parts of `size`, and a smaller one for the rest.
Ints chunkSizes(int64_t length, int64_t size) {
  require(size > 0 && ceilDiv(length, size) <= limits::results, "split ", size, " is out of range");
  Ints sizes(length / size, size);
  if (length % size != 0)
    sizes.push_back(length % size);
  return sizes;
}

Values splitToSequence(const Node &node, Builder &b) {
  Value x = node.input(0);
  int64_t axis = node.axisAttr(rankOf(x), 0);
  bool dropsAxis = !node.boolAttr("keepdims", true) && !node.hasInput(1);
  bool takesSingles =
      !node.hasInput(1) || (rankOf(node.input(1)) == 0 && lite::splatOf(node.input(1)) == 1.0);
  if (takesSingles && !shapeOf(x)[axis].isStatic()) {
    Value rows = b.moveAxis(x, axis, 0);
    return {makeSequenceOfRows(b, dropsAxis ? rows : b.expandDims(rows, axis + 1))};
  }
  if (dropsAxis)
    return {makeSequence(b, b.unpack(x, axis))};
  Value sizes =
      node.hasInput(1) && rankOf(node.input(1)) == 1
          ? node.sizesInput(1)
          : b.ints(chunkSizes(shapeOf(x)[axis].size(), node.hasInput(1) ? node.intInput(1) : 1));
  int64_t count = shapeOf(sizes)[0].size();
  if (count == 0)
    return {makeSequence(b, {})};
  return {makeSequence(
      b, b.ops<lite::SplitVOp>({x, sizes, b.intScalar(axis)}, {{"num_splits", count}}, count))};
}

Values map(const Node &node, Builder &b) {
  size_t count = elements(node).size();
  node.ignoreAttrs({"body"});
  SmallVector<Values> columns;
  for (size_t index = 0; index < node.inputCount(); ++index) {
    Value input = node.rawInput(index);
    columns.push_back(isSequence(input) ? elementsOf(input) : Values(count, input));
    require(columns.back().size() == count, "the sequences differ in length");
  }
  SmallVector<Values> outputs(node.outputCount());
  for (size_t row = 0; row < count; ++row) {
    Values arguments = llvm::map_to_vector<4>(columns, [&](const Values &all) { return all[row]; });
    Values results = node.lowerGraph(b, "body", arguments);
    require(results.size() == outputs.size(), "its body gives ", counted(results.size(), "output"));
    for (auto [output, result] : llvm::zip_equal(outputs, results))
      output.push_back(storedIntegers(b, result));
  }
  return llvm::map_to_vector<4>(outputs, [&](const Values &all) { return makeSequence(b, all); });
}

bool hasElement(const Node &node) { return node.hasInput(0) && !lite::isAbsent(node.rawInput(0)); }

Values optional(const Node &node, Builder &b) {
  node.ignoreAttrs({"type"});
  return {node.hasInput(0) ? node.rawInput(0) : b.none()};
}

Values optionalHasElement(const Node &node, Builder &b) {
  return {b.scalar(hasElement(node) ? 1 : 0, DType::Bool)};
}

Values optionalGetElement(const Node &node, Builder &) {
  require(hasElement(node), "the optional is empty");
  return {node.rawInput(0)};
}

constexpr const char *constantPosition = "The position must be constant.";

const Lowerings sequenceLowerings = {
    {"SequenceEmpty", empty},
    {"SequenceConstruct", construct},
    {"SequenceLength", length},
    {"SequenceAt", at, "The position must be constant, or the tensors of one shape."},
    {"SequenceInsert", insert, constantPosition},
    {"SequenceErase", erase, constantPosition},
    {"ConcatFromSequence", concatenate},
    {"SplitToSequence", splitToSequence,
     "The number of parts must be known, unless they have size 1."},
    {"SequenceMap", map},
    {"Optional", optional},
    {"OptionalHasElement", optionalHasElement},
    {"OptionalGetElement", optionalGetElement},
};

} // namespace
} // namespace graphkiln::onnx
