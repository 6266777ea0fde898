#include "import/onnx/lowerings/ComputedAxes.h"

#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Value fromTheStart(Builder &b, Value axes, int64_t rank) {
  axes = toInt32(b, array::flatten(b, axes));
  return b.select(b.less(axes, 0), b.add(axes, rank), axes);
}

/// For each axis that `isNamed` leaves out, how many such lie before it.
Value positionsOfOthers(Builder &b, Value isNamed) {
  return b.op<CumsumOp>({toInt32(b, b.logicalNot(isNamed)), b.intScalar(0)}, {{"exclusive", true}});
}

} // namespace

bool areComputed(Value axes) {
  return axes && shapeOf(axes).elementCount() != 0 && !computeConstant(axes);
}

Value namedAxes(Builder &b, Value axes, int64_t rank) {
  // No axis has the number `rank`, which keeps the list from being empty.
  axes = b.concat({fromTheStart(b, axes, rank), b.ints(rank)}, 0);
  return b.reduce<ReduceAnyOp>(b.equal(b.expandDims(b.range(rank), 1), axes), {1});
}

Values forEachAxis(Builder &b, Value axes, ArrayRef<Value> values, int64_t rank, int64_t fallback) {
  Values given = elementsOfVector(b, fromTheStart(b, b.reshape(axes, std::ssize(values)), rank));
  Value all = b.ints(Ints(rank, fallback));
  for (auto [axis, value] : llvm::zip_equal(given, values))
    all = b.select(b.equal(b.range(rank), axis), saturatedToInt32(b, value), all);
  return elementsOfVector(b, all);
}

Value squeezeAt(Builder &b, Value x, Value axes) {
  int64_t rank = rankOf(x), left = rank - shapeOf(axes).elementCount().size();
  require(left >= 0, "there are more axes than in shape ", shapeOf(x));
  if (left == 0)
    return b.reshape(x, {});
  Value isNamed = namedAxes(b, axes, rank);
  Value targets = b.select(isNamed, -1, positionsOfOthers(b, isNamed));
  Value sizes = b.select(b.equal(b.expandDims(b.range(left), 1), targets), b.shape(x), 0);
  return b.reshapeTo(x, b.reduce<SumOp>(sizes, {1}));
}

Value unsqueezeAt(Builder &b, Value x, Value axes) {
  Value isNamed = namedAxes(b, axes, rankOf(x) + shapeOf(axes).elementCount().size());
  Value sources = b.select(isNamed, rankOf(x), positionsOfOthers(b, isNamed));
  return b.reshapeTo(x, b.gather(b.vector({b.shape(x), 1}), sources));
}

} // namespace graphkiln::onnx
