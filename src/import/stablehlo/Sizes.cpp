#include "import/stablehlo/Sizes.h"

#include "decompose/array/Axes.h"
#include "decompose/nn/Window.h"

namespace graphkiln::stablehlo {

using namespace lite;

Value distanceBetween(Builder &b, Value begin, Value end) {
  if (splatOf(begin) == 0)
    return end;
  if (nn::knownSize(begin) == nn::knownSize(end))
    return b.intScalar(0, dtypeOf(end));
  auto sum = end.getDefiningOp<AddOp>();
  return sum && sum.getLhs() == begin ? sum.getRhs() : b.sub(end, begin);
}

Value SizeVectors::combined(Operation *op, Value x, Value y) {
  if (isa<SubOp>(op))
    return distanceBetween(b, y, x);
  if (isa<AddOp>(op))
    return splatOf(x) == 0 ? y : b.add(x, y);
  auto [first, second] = std::pair(ranges.of(x), ranges.of(y));
  if (first.high <= second.low || second.high <= first.low)
    return (first.high <= second.low) == isa<MinimumOp>(op) ? x : y;
  return isa<MinimumOp>(op) ? b.minimum(x, y) : b.maximum(x, y);
}

Value SizeVectors::compute(Value vector, int64_t index, int depth) {
  constexpr int deepest = 12;
  Operation *op = depth < deepest && shapeOf(vector).isStatic() ? vector.getDefiningOp() : nullptr;
  auto countOf = [](Value part) { return shapeOf(part).elementCount().size(); };
  if (llvm::isa_and_present<ReshapeOp, CastOp>(op) && isInteger(dtypeOf(op->getOperand(0))))
    return b.cast(element(op->getOperand(0), index, depth + 1), dtypeOf(vector));
  if (llvm::isa_and_present<ConcatenationOp, PackOp>(op) && intOption(op, "axis") == 0) {
    int64_t first = 0;
    for (Value part : op->getOperands())
      if ((first += countOf(part)) > index)
        return element(part, index - (first - countOf(part)), depth + 1);
  }
  if (llvm::isa_and_present<AddOp, SubOp, MinimumOp, MaximumOp>(op) && rankOf(vector) == 1) {
    auto side = [&](Value x) { return element(x, countOf(x) == 1 ? 0 : index, depth + 1); };
    Value x = side(op->getOperand(0));
    return combined(op, x, side(op->getOperand(1)));
  }
  return b.gather(array::flatten(b, vector), b.intScalar(index));
}

Value SizeVectors::element(Value vector, int64_t index, int depth) {
  if (rankOf(vector) == 0)
    return vector;
  if (Value before = known.lookup({vector, index}))
    return before;
  Value result = compute(vector, index, depth);
  return known[{vector, index}] = result;
}

} // namespace graphkiln::stablehlo
