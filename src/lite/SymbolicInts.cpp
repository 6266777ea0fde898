// Follows shape arithmetic back to the sizes that it was made from.

#include "lite/SliceSpec.h"
#include "lite/Values.h"
#include "support/Limits.h"

namespace graphkiln::lite {
namespace {

constexpr int64_t longestVector = 2 * limits::rank;
/// Ops visited for one question, which bounds both the time and the recursion.
constexpr int visitBudget = 200;

class Tracer {
public:
  std::optional<Dims> trace(Value value) {
    if (isAbsent(value) || isQuantized(value))
      return std::nullopt;
    auto type = dyn_cast<mlir::RankedTensorType>(value.getType());
    if (!type || !type.hasStaticShape() || type.getRank() > 1 ||
        type.getNumElements() > longestVector || !isInteger(dtypeOf(value)))
      return std::nullopt;
    if (std::optional<Ints> constant = constantInts(value))
      return Dims(constant->begin(), constant->end());

    // Narrower types could wrap around, which symbols cannot express.
    bool isWide = dtypeOf(value) == DType::Int32 || dtypeOf(value) == DType::Int64;
    if (isWide && value.getDefiningOp() && ++visited <= visitBudget) {
      std::optional<Dims> known = traceResult(cast<mlir::OpResult>(value));
      if (known && std::ssize(*known) == type.getNumElements() && fits(*known, dtypeOf(value)))
        return known;
    }
    return Dims(type.getNumElements(), Dim::anonymous());
  }

private:
  static bool fits(const Dims &values, DType type) {
    return type == DType::Int64 || llvm::all_of(values, [](const Dim &dim) {
             return std::in_range<int32_t>(dim.factor());
           });
  }

  std::optional<Dims> traceResult(mlir::OpResult result) {
    Operation *op = result.getOwner();
    if (activationOf(op) != Activation::None)
      return std::nullopt;
    if (auto shape = dyn_cast<ShapeOp>(op)) {
      Shape input = shapeOf(shape.getInput());
      return input.hasRank() ? std::optional(input.dims()) : std::nullopt;
    }
    if (isa<CastOp, ReshapeOp, SqueezeOp, ExpandDimsOp>(op))
      return trace(op->getOperand(0));
    if (isa<PackOp, ConcatenationOp>(op))
      return joined(op->getOperands());
    if (isa<UnpackOp>(op))
      return picked(op->getOperand(0), {result.getResultNumber()});
    if (auto gather = dyn_cast<GatherOp>(op)) {
      std::optional<Ints> indices = constantInts(gather.getIndices());
      return indices ? picked(gather.getInput(), *indices) : std::nullopt;
    }
    if (isa<SliceOp, StridedSliceOp>(op))
      return sliced(op);
    if (auto reduction = dyn_cast<ReduceProdOp>(op)) {
      std::optional<Dims> factors = trace(reduction.getInput());
      std::optional<Ints> axes = constantInts(reduction.getAxes());
      if (factors && axes && !axes->empty() && llvm::all_of(*factors, isSmall))
        return Dims{productOf(*factors)};
      return std::nullopt;
    }
    if (isa<MulOp, AddOp, SubOp, FloorDivOp, DivOp>(op))
      return combined(op);
    return std::nullopt;
  }

  static bool isSmall(const Dim &dim) { return std::in_range<int32_t>(dim.factor()); }

  std::optional<Dims> joined(ValueRange parts) {
    Dims all;
    for (Value part : parts) {
      std::optional<Dims> values = trace(part);
      if (!values)
        return std::nullopt;
      all.append(*values);
    }
    return all;
  }

  std::optional<Dims> picked(Value source, ArrayRef<int64_t> positions) {
    std::optional<Dims> values = trace(source);
    if (!values)
      return std::nullopt;
    Dims result;
    for (int64_t position : positions) {
      if (position < 0 || position >= std::ssize(*values))
        return std::nullopt;
      result.push_back((*values)[position]);
    }
    return result;
  }

  std::optional<Dims> sliced(Operation *op) {
    Shape input = shapeOf(op->getOperand(0));
    if (!input.isStatic() || input.rank() != 1 || input[0].size() > longestVector)
      return std::nullopt;
    std::optional<SmallVector<AxisRange>> ranges = staticRanges(op);
    if (!ranges)
      return std::nullopt;
    Ints positions;
    for (int64_t i = 0; i < ranges->front().count; ++i)
      positions.push_back(ranges->front().start + i * ranges->front().step);
    return picked(op->getOperand(0), positions);
  }

  std::optional<Dims> combined(Operation *op) {
    std::optional<Dims> lhs = trace(op->getOperand(0));
    std::optional<Dims> rhs = trace(op->getOperand(1));
    if (!lhs || !rhs || lhs->empty() || rhs->empty())
      return std::nullopt;
    Dims result;
    for (size_t i = 0; i < std::max(lhs->size(), rhs->size()); ++i)
      result.push_back(combine(op, (*lhs)[i % lhs->size()], (*rhs)[i % rhs->size()]));
    return result;
  }

  /// A symbol is never negative, so arithmetic that could be makes none.
  static Dim combine(Operation *op, const Dim &a, const Dim &b) {
    if (!isSmall(a) || !isSmall(b))
      return Dim::anonymous();
    if (isa<MulOp>(op))
      return a * b;
    bool bothStatic = a.isStatic() && b.isStatic();
    bool nonNegative = a.factor() >= 0 && b.factor() >= 0;
    if (isa<AddOp>(op))
      return bothStatic || nonNegative ? a + b : Dim::anonymous();
    if (isa<SubOp>(op)) {
      if (bothStatic)
        return a.size() - b.size();
      return b == 0 ? a : Dim::anonymous();
    }
    if (!nonNegative || b == 0)
      return Dim::anonymous();
    if (bothStatic)
      return a.size() / b.size();
    return a.dividedBy(b).value_or(Dim::derived("quotient", {a, b}));
  }

  int visited = 0;
};

} // namespace

std::optional<Dims> symbolicInts(Value value) { return Tracer().trace(value); }

} // namespace graphkiln::lite
