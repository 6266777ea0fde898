// Ops that read or write at positions given by another tensor.

#include "decompose/array/Indexing.h"
#include "decompose/array/Cumulative.h"
#include "decompose/array/Sorting.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

using array::Combiner;

/// NumPy's advanced indexing, as a gather along one axis that stands for all the indexed ones.
class Selection {
public:
  Selection(const Node &node, Builder &b) : b(b), x(node.self()) {
    Ints indexed;
    int64_t axis = 0;
    for (Value index : node.tensors("indices")) {
      if (!index) {
        ++axis;
        continue;
      }
      bool isMask = dtypeOf(index) == DType::Bool || dtypeOf(index) == DType::UInt8;
      Value chosen = isMask ? array::truePositions(b, array::flatten(b, toBool(b, index)))
                            : array::wrapNegative(b, toInt32(b, index), b.dim(x, axis));
      int64_t end = axis + (isMask ? rankOf(index) : 1);
      require(end <= rankOf(x), "there are too many indices for shape ", shapeOf(x));
      positions =
          positions ? b.add(b.mul(positions, array::countOf(b, x, axis, end)), chosen) : chosen;
      indexed.append(sequence(std::exchange(axis, end), end));
    }
    if (indexed.empty())
      unsupported("it indexes no axis");
    count = std::ssize(indexed);
    // Indexed axes that are no neighbours come first.
    place = indexed.back() - indexed.front() + 1 == count ? indexed.front() : 0;
    order = sequence(0, rankOf(x));
    llvm::erase_if(order, [&](int64_t each) { return llvm::is_contained(indexed, each); });
    order.insert(order.begin() + place, indexed.begin(), indexed.end());
  }

  Value read() const { return b.gather(merged(), positions, place); }

  Value write(Value values, Combiner combiner) const {
    Value updates = b.broadcastTo(values, b.shape(read()));
    for (int64_t axis = 0; axis < rankOf(positions); ++axis)
      updates = b.moveAxis(updates, place + axis, axis);
    Value rows =
        array::scatterRows(b, b.moveAxis(merged(), place, 0), positions, updates, combiner);
    Value changed = b.reshapeTo(b.moveAxis(rows, 0, place), b.shape(b.transpose(x, order)));
    Ints back(order.size());
    for (auto [to, from] : llvm::enumerate(order))
      back[from] = static_cast<int64_t>(to);
    return b.transpose(changed, back);
  }

private:
  Value merged() const {
    Ints groups(rankOf(x) - count + 1, 1);
    groups[place] = count;
    return array::mergeAxes(b, b.transpose(x, order), groups);
  }

  Builder &b;
  Value x, positions;
  Ints order;
  int64_t place = 0, count = 0;
};

Values indexPut(const Node &node, Builder &b) {
  Value x = node.self();
  Value values = node.tensor("values", dtypeOf(x));
  bool accumulates = node.boolAttr("accumulate");
  // One number under a mask keeps every size static.
  Values indices = node.tensors("indices");
  if (Value mask = indices.empty() ? Value() : indices.back();
      mask && dtypeOf(mask) == DType::Bool && shapeOf(values).elementCount() == 1 && !accumulates &&
      llvm::count(indices, Value()) + 1 == std::ssize(indices)) {
    int64_t after = rankOf(x) - rankOf(mask) - std::ssize(indices) + 1;
    return {b.select(array::withUnitAxes(b, mask, 0, after), b.reshape(values, {}), x)};
  }
  Selection selection(node, b);
  while (rankOf(values) > rankOf(selection.read()))
    values = b.squeeze(values, {0});
  return {selection.write(values, accumulates ? Combiner::Add : Combiner::Replace)};
}

Values embedding(const Node &node, Builder &b) {
  node.ignoreAttrs({"padding_idx"});
  return {b.gather(node.input(0), node.input(1))};
}

Values indexSelect(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.self());
  return {b.gather(x, withAnAxis(b, node.tensor("index")), node.axis(x))};
}

Values gather(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.self());
  return {array::gatherAlongAxis(b, x, withAnAxis(b, node.tensor("index")), node.axis(x))};
}

Value flatIndices(const Node &node, Builder &b) {
  return array::wrapNegative(b, node.tensor("index", DType::Int32), array::countOf(b, node.self()));
}

Values take(const Node &node, Builder &b) {
  return {b.gather(array::flatten(b, node.self()), flatIndices(node, b))};
}

Values put(const Node &node, Builder &b) {
  Value x = node.self();
  Value flat = array::scatterRows(b, array::flatten(b, x), array::flatten(b, flatIndices(node, b)),
                                  array::flatten(b, node.tensor("source")),
                                  node.boolAttr("accumulate") ? Combiner::Add : Combiner::Replace);
  return {b.reshapeTo(flat, b.shape(x))};
}

using Scatter = function_ref<Value(Value target, Value updates, Combiner)>;

/// With the node's `reduce` and `include_self`.
Value reducedScatter(const Node &node, Builder &b, Value target, Value updates, Scatter scatter) {
  Combiner own = node.op().ends_with("_add") ? Combiner::Add : Combiner::Replace;
  auto combiner = node.choiceAttr<Combiner>("reduce", {{"", own},
                                                       {"add", Combiner::Add},
                                                       {"sum", Combiner::Add},
                                                       {"mean", Combiner::Add},
                                                       {"multiply", Combiner::Multiply},
                                                       {"prod", Combiner::Multiply},
                                                       {"amin", Combiner::Min},
                                                       {"amax", Combiner::Max}});
  bool includesSelf = node.boolAttr("include_self", true);
  auto fill = [&](Value like, Value scalar) { return b.fill(b.shape(like), scalar); };
  if (!includesSelf) {
    Value neutral = b.scalarLike(target, combiner == Combiner::Multiply ? 1 : 0);
    if (combiner == Combiner::Min || combiner == Combiner::Max)
      neutral = (combiner == Combiner::Min ? array::highestScalar
                                           : array::lowestScalar)(b, dtypeOf(target));
    target = scatter(target, fill(updates, neutral), Combiner::Replace);
  }
  Value result = scatter(target, updates, combiner);
  if (node.stringAttr("reduce", "") != "mean")
    return result;
  Value counts = scatter(nn::filledLike(b, target, includesSelf), nn::filledLike(b, updates, 1),
                         Combiner::Add);
  counts = b.maximum(counts, 1);
  return isFloat(dtypeOf(result)) ? b.div(result, counts) : b.floorDiv(result, counts);
}

Values scatter(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.self());
  Value index = withAnAxis(b, node.tensor("index"));
  int64_t axis = node.axis(x);
  Value updates = node.input(3, dtypeOf(x));
  if (shapeOf(index).elementCount() == 0) {
    node.ignoreAttrs({"reduce", "include_self"});
    return {x};
  }
  if (rankOf(updates) == 0)
    updates = b.fill(b.shape(index), updates);
  for (int64_t each = 0; each < rankOf(index); ++each)
    if (shapeOf(updates)[each] != shapeOf(index)[each])
      updates = b.slice(updates, each, 0, b.dim(index, each));
  return {reducedScatter(node, b, x, updates, [&](Value target, Value given, Combiner combiner) {
    return array::scatterAlongAxis(b, target, index, given, axis, combiner);
  })};
}

/// `index_add` and its like, which write whole slices.
Values scatterSlices(const Node &node, Builder &b) {
  Value x = withAnAxis(b, node.self());
  int64_t axis = node.axis(x);
  Value rows = withAnAxis(b, node.tensor("index"));
  Value updates = scaledBy(node, b, node.input(3, dtypeOf(x)), "alpha");
  x = b.moveAxis(x, axis, 0);
  if (node.op() == "index_fill")
    rows = array::wrapNegative(b, rows, b.dim(x, 0));
  updates = rankOf(updates) == 0
                ? b.fill(b.vector({b.shape(rows), array::sizesOf(b, x, 1, rankOf(x))}), updates)
                : b.moveAxis(updates, axis, 0);
  Value result =
      reducedScatter(node, b, x, updates, [&](Value target, Value given, Combiner combiner) {
        return array::scatterRows(b, target, rows, given, combiner);
      });
  return {b.moveAxis(result, 0, axis)};
}

/// The first argument and the mask, in the shape that they broadcast to.
std::pair<Value, Value> withMask(const Node &node, Builder &b) {
  Value x = node.self();
  Value mask = node.tensor("mask", DType::Bool);
  Value shape = b.shape(b.select(mask, x, x));
  return {b.broadcastTo(x, shape), b.broadcastTo(mask, shape)};
}

Values maskedSelect(const Node &node, Builder &b) {
  auto [x, mask] = withMask(node, b);
  return {b.gather(array::flatten(b, x), array::truePositions(b, array::flatten(b, mask)))};
}

Values maskedScatter(const Node &node, Builder &b) {
  auto [x, mask] = withMask(node, b);
  Value counts =
      array::cumulative(b, toInt32(b, array::flatten(b, mask)), 0, array::Accumulation::Sum);
  // With one more in front, a count is the position of the element that it takes.
  Value source = b.pad(array::flatten(b, node.tensor("source")), {1, 0});
  return {b.select(mask, b.reshapeTo(b.gather(source, counts), b.shape(x)), x)};
}

Values nonzero(const Node &node, Builder &b) {
  Value x = toBool(b, node.self());
  Value rows = b.op<WhereOp>(withAnAxis(b, x));
  if (node.op() == "nonzero_numpy" || node.op() == "where")
    return b.unpack(rows, 1);
  if (rankOf(x) == 0)
    rows = b.slice(rows, 1, 0, 0);
  if (node.op() != "nonzero_static")
    return {rows};
  Value size = node.size("size");
  return {b.slice(b.pad(rows, {0, size, 0, 0}, node.integer("fill_value", -1)), 0, 0, size)};
}

Values oneHot(const Node &node, Builder &b) {
  Value x = node.input(0, DType::Int32);
  Value depth = node.size("num_classes", -1);
  if (splatOf(depth) == -1.0)
    depth = b.add(b.reduce<ReduceMaxOp>(x, sequence(0, rankOf(x))), 1);
  return {b.op<OneHotOp>({x, depth, b.intScalar(1, node.type()), b.intScalar(0, node.type())})};
}

/// Which element each place of the result repeats.
Value repeatedPositions(Builder &b, Value counts) {
  Value ends = array::cumulative(b, counts, 0, array::Accumulation::Sum);
  Value places = b.expandDims(b.range(b.reduce<SumOp>(counts, 0)), 0);
  return b.squeeze(array::searchSorted(b, b.expandDims(ends, 0), places, true), {0});
}

Values repeatInterleave(const Node &node, Builder &b) {
  node.ignoreAttrs({"output_size"});
  Value counts = node.tensor("repeats", DType::Int32);
  if (!node.has("self"))
    return {repeatedPositions(b, counts)};
  Value x = node.has("dim") ? withAnAxis(b, node.self()) : array::flatten(b, node.self());
  int64_t axis = node.axis(x, "dim", 0);
  if (shapeOf(counts).elementCount() != 1)
    return {b.gather(x, repeatedPositions(b, counts), axis)};
  counts = b.reshape(counts, {});
  return {b.gather(x, b.floorDiv(b.range(b.mul(b.dim(x, axis), counts)), counts), axis)};
}

/// Sums, averages or takes the largest of the rows that each bag lists.
Values embeddingBag(const Node &node, Builder &b) {
  Value ids = node.tensor("indices", DType::Int32);
  Value starts = node.tensor("offsets", DType::Int32);
  Value count = b.sub(b.dim(starts, 0), node.boolAttr("include_last_offset") ? 1 : 0);
  Value rows = b.gather(node.self(), ids);
  if (Value weights = node.optional("per_sample_weights"))
    rows = b.mul(rows, b.expandDims(weights, 1));
  Value places = b.expandDims(b.range(b.dim(ids, 0)), 0);
  Value bags =
      b.sub(b.squeeze(array::searchSorted(b, b.expandDims(starts, 0), places, true), {0}), 1);
  int64_t padding = node.integer("padding_idx", -1);
  if (padding < 0 && node.has("padding_idx") && node.op() == "embedding_bag")
    padding += shapeOf(node.self())[0].size();
  bags = b.select(b.logicalAnd(b.less(bags, count), b.notEqual(ids, padding)), bags, -1);
  Value sizes = b.expandDims(toFloat(b, array::occurrences(b, bags, count)), 1);
  enum Mode : uint8_t { Sum, Mean, Max };
  int64_t mode = node.integer("mode", Sum);
  Value result =
      array::combineSegments(b, rows, bags, count, mode == Max ? Combiner::Max : Combiner::Add);
  if (mode == Sum)
    return {result};
  return {mode == Mean ? b.div(result, b.maximum(sizes, 1))
                       : b.select(b.greater(sizes, 0), result, 0)};
}

const Lowerings indexingLowerings = {
    anyType("index _unsafe_index",
            [](const Node &node, Builder &b) { return Values{Selection(node, b).read()}; }),
    {"index_put _unsafe_index_put", indexPut},
    {"embedding", embedding},
    {"embedding_bag _embedding_bag _embedding_bag_forward_only", embeddingBag,
     "Only the first result."},
    anyType("index_select", indexSelect),
    anyType("gather", gather),
    {"take", take},
    {"put", put},
    {"scatter scatter_add scatter_reduce", scatter},
    {"index_add index_copy index_fill index_reduce", scatterSlices},
    {"masked_select", maskedSelect},
    {"masked_scatter", maskedScatter},
    {"nonzero argwhere nonzero_numpy nonzero_static where.default", nonzero},
    {"one_hot", oneHot},
    {"repeat_interleave", repeatInterleave},
};

} // namespace
} // namespace graphkiln::torch
