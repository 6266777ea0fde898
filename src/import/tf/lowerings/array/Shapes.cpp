// Ops that read a shape, change it, or fill it.

#include "decompose/array/Indexing.h"
#include "decompose/nn/Complex.h"
#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {
namespace {

Values lowerShapes(const Node &node, Builder &b) {
  Values shapes;
  for (Value input : node.inputs())
    shapes.push_back(asIndexType(node, b, b.shape(input), "out_type"));
  return shapes;
}

Values lowerSize(const Node &node, Builder &b) {
  return {asIndexType(node, b, array::countOf(b, node.input(0)), "out_type")};
}

Values lowerRank(const Node &node, Builder &b) {
  Value input = node.input(0);
  return {shapeOf(input).hasRank() ? b.intScalar(rankOf(input)) : b.op<RankOp>(input)};
}

Value shapeInput(const Node &node, Builder &b, size_t index) {
  return array::flatten(b, int32Input(node, b, index));
}

Values lowerReshape(const Node &node, Builder &b) {
  return {b.reshapeTo(node.input(0), shapeInput(node, b, 1))};
}

Values lowerSqueeze(const Node &node, Builder &b) {
  Ints axes = node.intsAttr("squeeze_dims", Ints{});
  return {axes.empty() ? array::squeezeAll(b, node.input(0)) : b.squeeze(node.input(0), axes)};
}

Values lowerExpandDims(const Node &node, Builder &b) {
  Value input = node.input(0);
  if (constantOf(node.input(1)) && shapeOf(input).hasRank())
    return {b.expandDims(input, node.intInput(1))};
  return {b.op<ExpandDimsOp>({input, int32ScalarInput(node, b, 1)})};
}

Values lowerTranspose(const Node &node, Builder &b) {
  Value input = node.input(0);
  if (node.op() == "ConjugateTranspose" && isComplex(dtypeOf(input)))
    input = nn::joinComplex(b, nn::conjugate(b, nn::splitComplex(b, input)));
  if (constantOf(node.input(1)))
    return {b.transpose(input, node.intsInput(1))};
  return {b.op<TransposeOp>({input, int32Input(node, b, 1)})};
}

Values lowerBroadcastTo(const Node &node, Builder &b) {
  return {b.broadcastTo(node.input(0), shapeInput(node, b, 1))};
}

Values lowerFill(const Node &node, Builder &b) {
  return {b.fill(shapeInput(node, b, 0), b.reshape(node.input(1), {}))};
}

Values lowerEmpty(const Node &node, Builder &b) {
  node.ignoreAttrs({"init"});
  return {b.fill(shapeInput(node, b, 0), array::zeroScalar(b, node.typeAttr("dtype")))};
}

Values lowerOnesLike(const Node &node, Builder &b) {
  Value input = node.input(0);
  return {b.fill(b.shape(input), b.cast(b.scalar(1, DType::Float32), dtypeOf(input)))};
}

Values lowerRange(const Node &node, Builder &b) {
  Value start = b.reshape(node.input(0), {});
  Value limit = b.reshape(node.input(1), {});
  Value delta = b.reshape(node.input(2), {});
  require(splatOf(delta) != 0, "the step of a range cannot be 0");
  if (!isFloat(dtypeOf(start)))
    return {b.op<RangeOp>({start, limit, delta})};
  // The kernel adds the step up, and so gathers rounding errors.
  return {array::steps(b, start, delta, floatRangeLength(node, b, "Tidx", start, limit, delta))};
}

Values lowerLinSpace(const Node &node, Builder &b) {
  Value start = node.input(0);
  Value stop = node.input(1);
  Value count = int32ScalarInput(node, b, 2);
  Value gaps = b.cast(b.maximum(b.sub(count, 1), 1), dtypeOf(start));
  Value steps = b.cast(b.range(count), dtypeOf(start));
  Value points = b.add(b.mul(steps, b.div(b.sub(stop, start), gaps)), start);
  return {b.select(b.equal(steps, gaps), stop, points)};
}

Values lowerUnravelIndex(const Node &node, Builder &b) {
  return {b.pack(array::unravel(b, node.input(0), node.input(1)), 0)};
}

const Lowerings shapesLowerings{
    {"Shape ShapeN", lowerShapes},
    {"Size", lowerSize},
    {"Rank", lowerRank},
    {"Reshape", lowerReshape},
    {"Squeeze", lowerSqueeze},
    {"ExpandDims", lowerExpandDims},
    {"Transpose ConjugateTranspose", lowerTranspose},
    {"BroadcastTo", lowerBroadcastTo},
    {"BroadcastArgs", asOp<BroadcastArgsOp>},
    {"Fill", lowerFill},
    {"Empty", lowerEmpty},
    {"ZerosLike", mapped<array::zerosLike>},
    {"OnesLike", lowerOnesLike},
    {"Range", lowerRange},
    {"LinSpace", lowerLinSpace},
    {"UnravelIndex", lowerUnravelIndex},
};

} // namespace
} // namespace graphkiln::tf
