// Reads blocks at computed places. A block that would stick out is moved inside.

#include "decompose/nn/Window.h"
#include "import/stablehlo/lowerings/Indices.h"

namespace graphkiln::stablehlo {
namespace {

Arrays dynamicSlice(const Node &node, Builder &b) {
  const Array &input = node.array(0);
  require(std::ssize(node.arrays) == input.rank() + 1, "an index is missing");
  return {blockAt(node, b, input, denseValues(b, node.arrays.drop_front()),
                  scalarsOf(b, node.intsAttrOf("slice_sizes", input.rank())))};
}

/// Axes are labelled by their number in the input, or from its rank on by that in the indices.
Array arrangedAs(Builder &b, const Array &array, const Ints &labels, const Ints &wanted) {
  // The labels that are missing on either side are those of axes of size 1.
  Array shared(array.data, {});
  Ints present;
  for (auto [label, axis] : llvm::zip_equal(labels, array.axes)) {
    require(llvm::is_contained(wanted, label) || axis.isUnit(),
            "a collapsed axis is not of size 1");
    if (llvm::is_contained(wanted, label)) {
      shared.axes.push_back(axis);
      present.push_back(label);
    }
  }
  for (int64_t label : wanted) {
    if (!llvm::is_contained(present, label)) {
      shared.axes.emplace_back();
      present.push_back(label);
    }
  }
  return transposed(b, shared, placesOf(wanted, present));
}

Arrays gatherBlocks(const Node &node, Builder &b) {
  int64_t rank = node.array(0).rank();
  Indices indices(node, b, "start_index_map", "operand_batching_dims",
                  "start_indices_batching_dims");
  Values sizes = node.hasInput(2) ? node.sizesInput(2, rank)
                                  : scalarsOf(b, node.intsAttrOf("slice_sizes", rank));
  Ints kept =
      otherAxes(joinedAxes(node.axesAttr("collapsed_slice_dims", rank), indices.batchAxes), rank);
  Ints wanted = indices.labelsOfBlocks(node.intsAttr("offset_dims"), kept);

  // What is the same for all blocks is one slice.
  bool isSingle = indices.isSingle();
  Values starts(rank);
  Ints indexed;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (indices.starts[axis] && isSingle)
      starts[axis] = indices.starts[axis].data;
    else if (indices.starts[axis])
      indexed.push_back(axis);
  }
  Values common = sizes;
  for (int64_t axis : joinedAxes(indexed, indices.batchAxes))
    common[axis] = node.array(0).size(b, axis);
  Array input = blockAt(node, b, node.array(0), starts, common);
  if (isSingle)
    return {arrangedAs(b, input, sequence(0, rank), wanted)};

  // GATHER takes batch axes first, and one axis to index, for which neighbours are merged.
  Ints rest = otherAxes(joinedAxes(indexed, indices.batchAxes), rank);
  bool areNeighbours =
      !indexed.empty() && indexed.back() - indexed.front() + 1 == std::ssize(indexed);
  auto middle =
      llvm::find_if(rest, [&](int64_t axis) { return !areNeighbours || axis > indexed[0]; });
  Ints before(rest.begin(), middle), after(middle, rest.end());
  Value table =
      transposed(b, input, joinedAxes(indices.batchAxes, before, indexed, after)).dense(b);
  int64_t batchRank = std::ssize(indices.batchAxes);
  int64_t axis = batchRank + std::ssize(before);
  table = array::mergeAxes(
      b, table, joinedAxes(Ints(axis, 1), Ints{std::ssize(indexed)}, Ints(after.size(), 1)));

  for (int64_t each : indexed) {
    Value last = b.sub(input.size(b, each), sizes[each]);
    indices.starts[each] = mapElements(b, indices.starts[each], [&](ArrayRef<Value> x) {
      return node.interpreter.ranges.clampIndex(b, x[0], last);
    });
  }
  Ints wide = llvm::filter_to_vector<6>(indexed, [&](int64_t i) { return splatOf(sizes[i]) != 1; });
  Ints order = joinedAxes(indices.partners, otherAxes(indices.partners, indices.rank()));
  Array positions = indices.positions(b, input, indexed, wide, sizes);
  positions =
      transposed(b, positions, joinedAxes(order, sequence(indices.rank(), positions.rank())));
  for (int64_t &label : order)
    label += rank;
  Ints labels = joinedAxes(ArrayRef(order).take_front(batchRank), before,
                           ArrayRef(order).drop_front(batchRank), wide, after);
  return {arrangedAs(b, b.gather(table, positions.dense(b), axis, batchRank), labels, wanted)};
}

const Lowerings gatherLowerings{
    {"dynamic_slice", dynamicSlice},
    {"gather dynamic_gather", gatherBlocks},
};

} // namespace
} // namespace graphkiln::stablehlo
