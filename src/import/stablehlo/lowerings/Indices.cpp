#include "import/stablehlo/lowerings/Indices.h"

namespace graphkiln::stablehlo {
namespace {

/// The elements at one position of an axis, without that axis. JAX joins what this takes apart.
Array takenAt(Builder &b, Array array, int64_t axis, int64_t position) {
  int64_t source = array.axes[axis].source;
  array.axes.erase(array.axes.begin() + axis);
  if (source < 0)
    return array;
  Operation *join = array.data.getDefiningOp();
  bool isJoin = llvm::isa_and_present<lite::PackOp, lite::ConcatenationOp>(join) &&
                lite::intOption(join, "axis") == source &&
                llvm::all_of(join->getOperands(), [&](Value part) {
                  return isa<lite::PackOp>(join) || shapeOf(part)[source] == 1;
                });
  array.data =
      isJoin ? join->getOperand(position) : b.gather(array.data, b.intScalar(position), source);
  if (!isJoin || isa<lite::PackOp>(join))
    for (Array::Axis &other : array.axes)
      other.source -= other.source > source ? 1 : 0;
  return array;
}

} // namespace

Indices::Indices(const Node &node, Builder &b, StringRef indexedAxes, StringRef inputBatchAxes,
                 StringRef ownBatchAxes)
    : starts(node.array(0).rank()) {
  Array all = node.array(1);
  int64_t vectorAxis = node.axisIn("index_vector_dim", all.rank() + 1);
  if (vectorAxis == all.rank())
    all.axes.emplace_back();
  Ints indexed = node.axesAttr(indexedAxes, std::ssize(starts));
  require(isInteger(all.type()) && all.dim(vectorAxis) == std::ssize(indexed), "indices of shape ",
          all.shape(), " do not fit the axes ", indexed);
  for (auto [position, axis] : llvm::enumerate(indexed))
    starts[axis] = takenAt(b, all, vectorAxis, static_cast<int64_t>(position));
  zeros.data = b.intScalar(0);
  for (int64_t axis : otherAxes(vectorAxis, all.rank()))
    zeros.axes.push_back(Array::Axis::repeated(all.size(b, axis)));

  batchAxes = node.axesAttr(inputBatchAxes, std::ssize(starts));
  partners = node.axesAttr(ownBatchAxes, all.rank());
  checkedAxes(joinedAxes(indexed, batchAxes), std::ssize(starts));
  checkedAxes(joinedAxes(partners, Ints{vectorAxis}), all.rank());
  require(partners.size() == batchAxes.size(), "the batch axes do not pair up");
  for (auto [own, partner] : llvm::zip(batchAxes, partners)) {
    merge(node.array(0).dim(own), all.dim(partner));
    partner -= partner > vectorAxis ? 1 : 0;
  }
}

Ints Indices::labelsOfBlocks(ArrayRef<int64_t> blockAxes, ArrayRef<int64_t> inputAxes) const {
  require(blockAxes.size() == inputAxes.size(), "the axes ", blockAxes, " do not fit a block");
  int64_t inputRank = std::ssize(starts);
  int64_t total = rank() + std::ssize(blockAxes);
  Ints labels(total);
  for (auto [axis, label] :
       llvm::zip(joinedAxes(otherAxes(blockAxes, total), blockAxes),
                 joinedAxes(sequence(inputRank, inputRank + rank()), inputAxes)))
    labels[axis] = label;
  return labels;
}

Array Indices::positions(Builder &b, const Array &input, ArrayRef<int64_t> indexed,
                         ArrayRef<int64_t> wide, ArrayRef<Value> sizes) const {
  auto widened = [&](Array array) {
    for (int64_t axis : wide)
      array.axes.push_back(Array::Axis::repeated(sizes[axis]));
    return array;
  };
  auto sum = [&](const Array &first, const Array &second) {
    return mapElements(b, {first, second}, [&](ArrayRef<Value> x) {
      return splatOf(x[0]) == 0 ? x[1] : b.add(x[0], x[1]);
    });
  };
  Array result = widened(zeros);
  for (int64_t axis : indexed) {
    result = mapElements(b, result, [&](ArrayRef<Value> x) {
      return splatOf(x[0]) == 0 ? x[0] : b.mul(x[0], input.size(b, axis));
    });
    if (starts[axis])
      result = sum(result, widened(starts[axis]));
    if (llvm::is_contained(wide, axis)) {
      Array offsets = widened(zeros);
      offsets.data = b.range(sizes[axis]);
      offsets.axes[rank() + placesOf(axis, wide)[0]] = {0};
      result = sum(result, offsets);
    }
  }
  return result;
}

} // namespace graphkiln::stablehlo
