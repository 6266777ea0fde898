#include "import/tf/lowerings/array/Operands.h"

namespace graphkiln::tf {

Value int32Input(const Node &node, Builder &b, size_t index) {
  Value input = node.input(index);
  require(isInteger(dtypeOf(input)), "input ", index, " must hold integers, not ", dtypeOf(input));
  if (const Tensor *known = constantOf(input); known && known->dtype() != DType::Int32)
    for (int64_t number : known->toInts())
      require(std::in_range<int32_t>(number), "the size or index ", number, " exceeds 32 bits");
  return b.cast(input, DType::Int32);
}

Value int32ScalarInput(const Node &node, Builder &b, size_t index) {
  return b.reshape(int32Input(node, b, index), {});
}

Value asIndexType(const Node &node, Builder &b, Value value, StringRef attribute) {
  return b.cast(value, node.typeAttr(attribute, DType::Int32));
}

Value countCovering(Builder &b, Value ids) {
  Value padded = b.concat({array::flatten(b, ids), b.ints(-1)}, 0);
  return b.add(b.reduce<ReduceMaxOp>(padded, 0), 1);
}

Value floatRangeLength(const Node &node, Builder &b, StringRef type, Value start, Value limit,
                       Value delta) {
  return node.exactTypeAttr(type) == DType::Float64
             ? array::float64RangeLength(b, node.float64(), start, limit, delta)
             : array::rangeLength(b, start, limit, delta);
}

} // namespace graphkiln::tf
