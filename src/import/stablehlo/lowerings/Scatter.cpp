// Writes blocks at computed places. A scatter drops a block that would stick out.

#include "decompose/Scan.h"
#include "decompose/array/Indexing.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Window.h"
#include "import/stablehlo/lowerings/Indices.h"

namespace graphkiln::stablehlo {
namespace {

/// The runtime moves a block inside, as the op does.
Value withBlockAt(const Node &node, Builder &b, Value target, Value block, ArrayRef<Value> starts) {
  if (shapeOf(block).elementCount() == 0)
    return target;
  if (shapeOf(block) == shapeOf(target))
    return block;
  Values corner;
  for (Value start : starts) {
    start = start ? b.reshape(start, {}) : b.intScalar(0);
    corner.push_back(dtypeOf(start) == DType::Int32
                         ? start
                         : node.interpreter.ranges.clampIndex(b, start, b.intScalar(INT32_MAX)));
  }
  return b.op<lite::DynamicUpdateSliceOp>({target, block, array::vectorOf(b, corner)});
}

Arrays dynamicUpdateSlice(const Node &node, Builder &b) {
  require(std::ssize(node.arrays) == node.array(0).rank() + 2, "an index is missing");
  return {withBlockAt(node, b, node.input(0), node.input(1),
                      denseValues(b, node.arrays.drop_front(2)))};
}

class Scatter {
public:
  Scatter(const Node &node, Builder &b)
      : node(node), b(b), target(node.array(0)), body(bodyOf(node.source)),
        indices(node, b, "scatter_dims_to_operand_dims", "input_batching_dims",
                "scatter_indices_batching_dims") {
    int64_t rank = target.rank();
    Ints kept =
        otherAxes(joinedAxes(node.axesAttr("inserted_window_dims", rank), indices.batchAxes), rank);
    Ints labels = indices.labelsOfBlocks(node.intsAttr("update_window_dims"), kept);
    updates = node.array(2);
    require(updates.rank() == std::ssize(labels), "the updates have the wrong rank");
    for (int64_t axis : otherAxes(kept, rank)) {
      labels.push_back(axis);
      updates.axes.emplace_back();
    }
    updates = transposed(
        b, updates,
        placesOf(joinedAxes(sequence(rank, rank + indices.rank()), sequence(0, rank)), labels));
    for (int64_t axis = 0; axis < rank; ++axis)
      sizes.push_back(updates.size(b, indices.rank() + axis));
    findBlocksInside();
  }

  Array lower() {
    if (updates.shape().elementCount() == 0 || splatOf(isInside.data) == 0)
      return target;
    return indices.isSingle() ? writeOne() : writeMany();
  }

private:
  /// Also leaves the starts as int32.
  void findBlocksInside() {
    isInside = Array(b.intScalar(1, DType::Bool), indices.zeros.axes);
    const Ranges &ranges = node.interpreter.ranges;
    for (int64_t axis = 0; axis < target.rank(); ++axis) {
      Array &start = indices.starts[axis];
      if (!start)
        continue;
      Value last = b.sub(target.size(b, axis), sizes[axis]);
      isInside = mapElements(b, {isInside, start}, [&](ArrayRef<Value> x) {
        Value index = b.cast(x[1], bitWidth(dtypeOf(x[1])) < 32 || dtypeOf(x[1]) == DType::Int32
                                       ? DType::Int32
                                       : DType::Int64);
        Value holds = x[0];
        auto demand = [&](Value test) {
          holds = splatOf(holds) == 1 ? test : b.logicalAnd(holds, test);
        };
        if (ranges.of(index).low < 0)
          demand(b.greaterEqual(index, 0));
        if (ranges.of(index).high > ranges.of(last).low)
          demand(b.lessEqual(index, b.cast(last, dtypeOf(index))));
        return holds;
      });
      start.data = b.cast(start.data, DType::Int32);
    }
  }

  /// What replaces `old`. `isWanted` says where anything does.
  Value updated(Builder &inner, const Array &old, const Array &given, const Array &isWanted) const {
    Arrays results = node.interpreter.runOnElements(inner, body, {old, given});
    require(results.size() == 1, "its body gives ", counted(results.size(), "result"));
    return mapElements(inner, {results[0], old, isWanted},
                       [&](ArrayRef<Value> x) {
                         return splatOf(x[2]) == 1 ? x[0] : inner.select(x[2], x[0], x[1]);
                       })
        .dense(inner);
  }

  Value writeOne() const {
    Values starts =
        llvm::map_to_vector<4>(indices.starts, [](const Array &each) { return each.data; });
    Array block(updates.data, ArrayRef(updates.axes).drop_front(indices.rank()));
    Value next =
        updated(b, blockAt(node, b, target, starts, sizes), block, Array(isInside.data, {}));
    return withBlockAt(node, b, target.dense(b), next, starts);
  }

  /// The target becomes a list of rows, which hold the axes that every block covers.
  Value writeMany() {
    for (auto [axis, partner] : llvm::zip(indices.batchAxes, indices.partners)) {
      Array &start = indices.starts[axis] = indices.zeros;
      if (!start.axes[partner].isUnit()) {
        start.data = b.range(target.size(b, axis));
        start.axes[partner] = {0};
      }
    }
    Ints indexed = llvm::filter_to_vector<6>(sequence(0, target.rank()), [&](int64_t axis) {
      return indices.starts[axis] || nn::knownSize(sizes[axis]) != target.dim(axis);
    });
    Ints order = joinedAxes(indexed, otherAxes(indexed, target.rank()));
    Array positions = indices.positions(b, target, indexed, indexed, sizes);
    isInside.axes.append(positions.axes.begin() + indices.rank(), positions.axes.end());
    for (int64_t axis = indices.rank(); axis < positions.rank(); ++axis)
      isInside.axes[axis] = Array::Axis::repeated(positions.size(b, axis));
    positions = mapElements(b, {positions, isInside}, [&](ArrayRef<Value> x) {
      return splatOf(x[1]) == 1 ? x[0] : b.select(x[1], x[0], -1);
    });

    Ints updateOrder = sequence(0, indices.rank());
    for (int64_t axis : order)
      updateOrder.push_back(indices.rank() + axis);
    Value arranged = transposed(b, target, order).dense(b);
    Value rows = writeRows(
        array::mergeLeadingAxes(b, arranged, std::ssize(indexed)),
        array::flatten(b, positions.dense(b)),
        array::mergeLeadingAxes(b, transposed(b, updates, updateOrder).dense(b), positions.rank()));
    return b.transpose(b.reshapeTo(rows, b.shape(arranged)),
                       placesOf(sequence(0, target.rank()), order));
  }

  /// Negative positions are skipped.
  Value writeRows(Value rows, Value positions, Value given) const {
    using enum array::Combiner;
    StringRef name = combinerOf(body);
    bool isBool = target.type() == DType::Bool;
    if (name == "subtract" && !isComplex(target.type()))
      std::tie(name, given) = std::pair(StringRef("add"), nn::negate(b, given));
    auto combiner = llvm::StringSwitch<std::optional<array::Combiner>>(name)
                        .Case("add", Add)
                        .Case("multiply", Multiply)
                        .Cases({"maximum", isBool ? llvm::StringLiteral("or") : "maximum"}, Max)
                        .Cases({"minimum", isBool ? llvm::StringLiteral("and") : "minimum"}, Min)
                        .Default(std::nullopt);
    if (body.getNumArguments() == 2 &&
        llvm::equal(returnedBy(body), body.getArguments().take_back()))
      combiner = Replace;
    if (combiner == Add && splatOf(target.data) == 0 && !isBool)
      return array::combineSegments(b, given, positions, b.dim(rows, 0), Add);
    if (combiner)
      return array::scatterRows(b, rows, positions, given, *combiner);
    auto writeRow = [&](Builder &inner, Value index, ArrayRef<Value> state) {
      Value position = inner.gather(positions, index);
      Value row = inner.maximum(position, 0);
      Value next = updated(inner, inner.gather(state[0], row), inner.gather(given, index),
                           inner.greaterEqual(position, 0));
      return StepResult{{array::withRowsAt(inner, state[0], inner.expandDims(next, 0), row)}};
    };
    return runSteps(b, {b.dim(positions, 0)}, rows, writeRow).states[0];
  }

  const Node &node;
  Builder &b;
  const Array &target;
  mlir::Block &body;
  Indices indices;
  /// With the axes of the indices, and then all those of the target.
  Array updates;
  /// Of a block.
  Values sizes;
  Array isInside;
};

Arrays scatterBlocks(const Node &node, Builder &b) {
  if (node.inputCount() != 3)
    unsupported("it writes to several tensors");
  return {Scatter(node, b).lower()};
}

const Lowerings scatterLowerings{
    {"dynamic_update_slice", dynamicUpdateSlice},
    {"scatter", scatterBlocks, LoweringEntry::Whole, "into one tensor"},
};

} // namespace
} // namespace graphkiln::stablehlo
