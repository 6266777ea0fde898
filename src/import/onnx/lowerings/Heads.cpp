#include "import/onnx/lowerings/Heads.h"

#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {

Value splitHeads(Builder &b, Value x, int64_t heads) {
  require(heads > 0, "the number of heads must be positive");
  requireRank(x, 3, "a tensor of packed heads");
  Value count = b.intScalar(heads);
  return b.reshapeTo(x,
                     b.vector({array::sizesOf(b, x, 0, 2), count, b.floorDiv(b.dim(x, 2), count)}));
}

Value toHeadsFirst(Builder &b, Value x, int64_t heads) {
  return b.moveAxis(splitHeads(b, x, heads), 2, 1);
}

Value fromHeadsFirst(Builder &b, Value x) {
  return array::mergeAxes(b, b.moveAxis(x, 1, 2), {1, 1, 2});
}

Value repeatHeads(Builder &b, Value x, Value like, int64_t axis) {
  Dim own = shapeOf(x)[axis];
  if (own == 1 || own == shapeOf(like)[axis])
    return x;
  Value group = b.floorDiv(b.dim(like, axis), b.dim(x, axis));
  return b.gather(x, b.floorDiv(b.range(b.dim(like, axis)), group), axis);
}

Value scaledQuery(Builder &b, Value query, std::optional<float> scale) {
  if (scale)
    return scaled(b, query, *scale);
  return b.mul(query, b.op<lite::RsqrtOp>(toFloat(b, b.dim(query, -1))));
}

} // namespace graphkiln::onnx
