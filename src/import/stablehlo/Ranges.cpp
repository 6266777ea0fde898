#include "import/stablehlo/Ranges.h"

namespace graphkiln::stablehlo {
namespace {

using namespace lite;

Range rangeOfType(DType type) {
  if (type == DType::Bool)
    return {0, 1};
  if (!isInteger(type) || bitWidth(type) > 32)
    return {isUnsigned(type) ? 0 : -INFINITY, INFINITY};
  return {static_cast<double>(lowestOf(type)), static_cast<double>(highestOf(type))};
}

} // namespace

std::optional<Range> Ranges::ofResult(Operation *op, int depth) const {
  auto operand = [&](unsigned index) { return of(op->getOperand(index), depth + 1); };
  if (isa<CastOp, ReshapeOp, TransposeOp, BroadcastToOp, GatherOp, SliceOp, StridedSliceOp>(op))
    return operand(0);
  if (isa<ArgMaxOp, ArgMinOp>(op)) {
    std::optional<Ints> axis = constantInts(op->getOperand(1));
    Shape shape = shapeOf(op->getOperand(0));
    Dim size =
        axis && axis->size() == 1 && shape.hasRank() ? shape[axis->front()] : Dim::anonymous();
    return Range{0, size.isStatic() ? static_cast<double>(size.size()) - 1 : INT32_MAX};
  }
  if (isa<RangeOp>(op) && splatOf(op->getOperand(2)) == 1)
    return Range{operand(0).low, operand(1).high - 1};
  if (isa<SelectV2Op>(op)) {
    auto [x, y] = std::pair(operand(1), operand(2));
    return Range{std::min(x.low, y.low), std::max(x.high, y.high)};
  }
  if (!isa<AddOp, SubOp, MulOp, MinimumOp, MaximumOp>(op))
    return {};
  auto [x, y] = std::pair(operand(0), operand(1));
  if (isa<AddOp>(op))
    return Range{x.low + y.low, x.high + y.high};
  if (isa<SubOp>(op))
    return Range{x.low - y.high, x.high - y.low};
  if (isa<MinimumOp>(op))
    return Range{std::min(x.low, y.low), std::min(x.high, y.high)};
  if (isa<MaximumOp>(op))
    return Range{std::max(x.low, y.low), std::max(x.high, y.high)};
  if (x.low < 0 || y.low < 0)
    return {};
  return Range{x.low * y.low, x.high * y.high};
}

Range Ranges::of(Value integers, int depth) const {
  constexpr int deepest = 6;
  constexpr int64_t longestConstant = 1 << 16;
  constexpr double largestExact = 0x1p52;
  Range whole = rangeOfType(dtypeOf(integers));
  if (!isInteger(dtypeOf(integers)) || depth > deepest)
    return whole;
  std::optional<Range> known;
  std::optional<Dims> sizes;
  if (counters.contains(integers)) {
    known = counters.at(integers);
  } else if (const Tensor *tensor = constantOf(integers)) {
    if (tensor->size() > 0 && tensor->size() <= longestConstant) {
      auto [low, high] = std::ranges::minmax(tensor->toDoubles());
      known = {low, high};
    }
  } else if (sizes = symbolicInts(integers); sizes && llvm::all_of(*sizes, [](const Dim &size) {
                                               return !size.isAnonymous() && size.factor() >= 0;
                                             })) {
    known = {0, INT32_MAX};
  } else if (Operation *op = integers.getDefiningOp()) {
    known = ofResult(op, depth);
  }
  // Beyond its type, a number has wrapped around.
  bool holds = known && known->low >= std::max(whole.low, -largestExact) &&
               known->high <= std::min(whole.high, largestExact);
  return holds ? *known : whole;
}

Value Ranges::clampIndex(Builder &b, Value index, Value last) const {
  require(isInteger(dtypeOf(index)), "an index is ", dtypeOf(index));
  Range range = of(index);
  DType wide = range.low < INT32_MIN || range.high > INT32_MAX ? DType::Int64 : DType::Int32;
  index = b.cast(index, wide);
  if (range.high > of(last).low)
    index = b.minimum(index, b.cast(last, wide));
  if (range.low < 0)
    index = b.maximum(index, 0);
  return b.cast(index, DType::Int32);
}

} // namespace graphkiln::stablehlo
