#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// A second copy of a constant this small costs about as much as the op that it saves.
constexpr size_t negligibleBytes = 256;

bool isStep(Operation *op) {
  if (isa<CastOp>(op))
    return !isFloat(dtypeOf(op->getResult(0)));
  return isa<FloorOp, CeilOp, RoundOp, SignOp, FloorDivOp, FloorModOp, BucketizeOp, RangeOp>(op) ||
         isComparison(op);
}

} // namespace

bool hasSeveralScales(Value value) {
  return isQuantized(value) && !isa<mlir::quant::UniformQuantizedType>(elementTypeOf(value));
}

bool hasRank(Value value, int64_t rank) {
  auto type = dyn_cast<mlir::RankedTensorType>(value.getType());
  return type && type.getRank() == rank;
}

Operation *soleProducer(Value value) {
  return value && value.hasOneUse() ? value.getDefiningOp() : nullptr;
}

Operation *soleUser(Value value) { return value.hasOneUse() ? *value.user_begin() : nullptr; }

Value dataOperand(Operation *op) { return op->getOperand(infoOf(op)->typedOperand); }

bool isElementwise(Operation *op) {
  const OpInfo *info = infoOf(op);
  return info && (info->role == Role::Unary || info->role == Role::Binary ||
                  isa<SelectV2Op, AddNOp, Atan2Op>(op));
}

bool keepsElementType(Operation *op) {
  Value data = dataOperand(op);
  auto isAlike = [&](Value value) { return elementTypeOf(value) == elementTypeOf(data); };
  if (isa<ConcatenationOp, PackOp>(op) && !llvm::all_of(op->getOperands(), isAlike))
    return false;
  return !hasSeveralScales(data) && llvm::all_of(op->getResults(), isAlike);
}

bool isReshape(Operation *op) {
  return llvm::isa_and_present<ReshapeOp, SqueezeOp, ExpandDimsOp>(op) && keepsElementType(op);
}

std::optional<Ints> permutationOf(Operation *op) {
  if (!llvm::isa_and_present<TransposeOp>(op) || !keepsElementType(op))
    return std::nullopt;
  std::optional<Ints> permutation = constantInts(op->getOperand(1));
  if (!permutation || !hasRank(op->getOperand(0), std::ssize(*permutation)))
    return std::nullopt;
  for (int64_t &axis : *permutation)
    axis = normalizeAxis(axis, std::ssize(*permutation));
  return permutation;
}

std::optional<ConstantPadding> paddingOf(Operation *op) {
  if (!llvm::isa_and_present<PadOp, PadV2Op>(op) || !keepsElementType(op))
    return std::nullopt;
  std::optional<Ints> amounts = constantInts(op->getOperand(1));
  std::optional<double> value = isa<PadOp>(op) ? 0.0 : splatOf(op->getOperand(2));
  if (!amounts || !value || llvm::any_of(*amounts, [](int64_t amount) { return amount < 0; }))
    return std::nullopt;
  return ConstantPadding{*amounts, *value};
}

std::optional<Ints> reshapeSizes(const Shape &shape) {
  if (!shape.hasRank())
    return std::nullopt;
  Ints sizes = shape.sizesOrDynamic();
  // Beside a zero, -1 could stand for any size; and XNNPACK reads a zero as -1.
  auto isUsable = [](int64_t size) { return size != 0 && std::in_range<int32_t>(size); };
  if (llvm::count(sizes, -1) > 1 || !llvm::all_of(sizes, isUsable))
    return std::nullopt;
  return sizes;
}

bool broadcastsInto(const Shape &operand, const Shape &other) {
  if (!operand.hasRank() || !other.hasRank())
    return operand.hasRank() && operand.rank() == 0;
  if (operand.rank() > other.rank())
    return false;
  for (int64_t back = 1; back <= operand.rank(); ++back)
    if (operand[-back] != 1 && operand[-back] != other[-back])
      return false;
  return true;
}

std::optional<double> scalarAgainst(Value constant, Value other) {
  if (!constantOf(constant) || !broadcastsInto(shapeOf(constant), shapeOf(other)))
    return std::nullopt;
  return splatOf(constant);
}

bool kernelBroadcasts(const OpInfo &info, Value lhs, Value rhs) {
  Shape result = broadcast(shapeOf(lhs), shapeOf(rhs));
  return shapeOf(lhs) == shapeOf(rhs) ||
         (result.hasRank() && result.rank() <= info.maxBroadcastRank);
}

bool isTransposable(Value value) {
  auto type = dyn_cast<mlir::RankedTensorType>(value.getType());
  return type && type.getRank() <= TransposeOp::info().maxRank && !hasSeveralScales(value) &&
         TransposeOp::info().takes(type.getElementType());
}

bool decidesSteps(Value value) {
  constexpr size_t mostReaders = 24;
  Values reached{value};
  size_t readers = 0;
  for (size_t next = 0; next < reached.size(); ++next) {
    for (Operation *user : reached[next].getUsers()) {
      if (isStep(user))
        return true;
      if (++readers == mostReaders)
        return false;
      if (isa<SelectOp, SelectV2Op>(user) || (infoOf(user) && infoOf(user)->role != Role::Other))
        llvm::append_range(reached, user->getResults());
    }
  }
  return false;
}

bool isWeights(Value value) { return constantOf(undequantized(value)) != nullptr; }

bool isFreeToChange(Value weights) {
  Value stored = undequantized(weights);
  const Tensor *tensor = constantOf(stored);
  return tensor &&
         ((weights.hasOneUse() && stored.hasOneUse()) || tensor->byteSize() <= negligibleBytes);
}

bool computesQuantized(ModuleOp module) {
  return anyOp(module, [](Operation *op) {
    const OpInfo *info = infoOf(op);
    bool onlyCarries = isa<QuantizeOp, DequantizeOp, ShapeOp, mlir::func::ReturnOp>(op) ||
                       (info && info->role == Role::Movement);
    return !onlyCarries && llvm::any_of(op->getOperands(), [](Value v) { return isQuantized(v); });
  });
}

} // namespace graphkiln::optimizer
