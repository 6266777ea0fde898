#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// The operands on which it depends whether a result is negative, unless the op can make one so.
std::optional<Values> sourcesOfSign(Operation *op) {
  if (isa<ShapeOp, ArgMaxOp, ArgMinOp, WhereOp>(op))
    return Values();
  if (isa<ConcatenationOp, PackOp>(op))
    return Values(op->getOperands());
  if (isa<RangeOp>(op))
    return Values{op->getOperand(0), op->getOperand(2)};
  if (isa<CastOp>(op)) {
    DType from = dtypeOf(op->getOperand(0));
    bool widens = !isFloat(from) && bitWidth(from) < bitWidth(dtypeOf(op->getResult(0)));
    return widens ? std::optional(Values{op->getOperand(0)}) : std::nullopt;
  }
  if (infoOf(op) && infoOf(op)->role == Role::Movement && !isa<PadV2Op>(op))
    return Values{dataOperand(op)};
  return std::nullopt;
}

bool isNeverNegative(Value integers) {
  constexpr size_t mostValues = 32;
  Values reached{integers};
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    if (std::optional<Ints> numbers = constantInts(value)) {
      if (llvm::any_of(*numbers, [](int64_t number) { return number < 0; }))
        return false;
    } else if (dtypeOf(value) != DType::Bool && !isUnsigned(dtypeOf(value))) {
      Operation *op = value.getDefiningOp();
      std::optional<Values> sources = op ? sourcesOfSign(op) : std::nullopt;
      if (!sources || reached.size() + sources->size() > mostValues)
        return false;
      reached.append(*sources);
    }
  }
  return true;
}

// select(i < 0, i + n, i)  ->  i
// Holds when the integers i are made of sizes, positions and constants that are not negative.
LogicalResult dropIndexWrap(SelectV2Op op, Rewriter &rewriter) {
  Value index = op.getOnFalse();
  auto test = op.getCondition().getDefiningOp<LessOp>();
  if (!test || test.getLhs() != index || splatOf(test.getRhs()) != 0.0 || isQuantized(index) ||
      !isInteger(dtypeOf(index)) || shapeOf(index) != shapeOf(op.getOutput()))
    return rewriter.decline("no other value for negative integers");
  if (!isNeverNegative(index))
    return rewriter.decline("an index may be negative");
  return rewriter.replaceWith(index);
}

const Rewrite dropIndexWrapRule(group::simplify, "drop-index-wrap", dropIndexWrap);

} // namespace
} // namespace graphkiln::optimizer
