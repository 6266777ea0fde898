#include "import/onnx/lowerings/Common.h"

#include "support/Limits.h"

namespace graphkiln::onnx {

Value scaled(Builder &b, Value x, double factor) { return factor == 1 ? x : b.mul(x, factor); }

Value plusOptional(Builder &b, Value x, Value offset) { return offset ? b.add(x, offset) : x; }

Value elementAt(Builder &b, Value vector, int64_t index) {
  return b.op<lite::StridedSliceOp>({vector, b.ints(index), b.ints(index + 1), b.ints(1)},
                                    {{"shrink_axis_mask", 1}});
}

Values elementsOfVector(Builder &b, Value vector) {
  vector = b.reshape(vector, -1);
  int64_t length = shapeOf(vector)[0].size();
  require(length <= 2 * limits::rank, "a list of ", length, " sizes or axes is too long");
  Values elements;
  for (int64_t index = 0; index < length; ++index)
    elements.push_back(elementAt(b, vector, index));
  return elements;
}

Ints normalizedAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Ints result;
  for (int64_t axis : axes) {
    require(!llvm::is_contained(result, normalizeAxis(axis, rank)), "axes ", axes, " repeat");
    result.push_back(normalizeAxis(axis, rank));
  }
  return result;
}

Value alongChannels(Builder &b, Value vector, Value like) {
  return array::withUnitAxes(b, vector, 0, std::max<int64_t>(rankOf(like) - 1 - rankOf(vector), 0));
}

void requireRank(Value value, int64_t rank, StringRef what) {
  require(rankOf(value) == rank, what, " must have rank ", rank, ", not shape ", shapeOf(value));
}

} // namespace graphkiln::onnx
