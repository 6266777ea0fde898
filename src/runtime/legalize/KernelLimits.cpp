#include "runtime/legalize/KernelLimits.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

bool hasRankAbove(Value value, int64_t limit) {
  return !isAbsent(value) && shapeOf(value).hasRank() && rankOf(value) > limit;
}

int64_t cappedRank(Operation *op, int64_t limit) {
  auto cap = op->getParentOfType<ModuleOp>()->getAttrOfType<mlir::IntegerAttr>(rankCapAttr);
  return cap ? std::min(limit, cap.getInt()) : limit;
}

bool readsIndices(Operation *op) {
  return onlyMovesData(op) || infoOf(op)->role == Role::Reduction ||
         isa<ScatterNdOp, ArgMaxOp, ArgMinOp, TopKV2Op, CumsumOp, SegmentSumOp,
             UnsortedSegmentSumOp, UnsortedSegmentProdOp, UnsortedSegmentMinOp,
             UnsortedSegmentMaxOp>(op);
}

bool readsInt64Indices(Operation *op) {
  return isa<GatherOp, GatherNdOp, OneHotOp, SliceOp, PadOp, PadV2Op, MirrorPadOp, TileOp,
             BroadcastToOp, FillOp, ReverseSequenceOp, SparseToDenseOp, DynamicUpdateSliceOp,
             ArgMaxOp, ArgMinOp>(op);
}

} // namespace

SmallVector<unsigned> dataOperands(Operation *op) {
  const OpInfo &info = *infoOf(op);
  if (info.role == Role::Binary || isa<ConcatenationOp, PackOp, AddNOp, Atan2Op, RangeOp,
                                       BroadcastArgsOp, BatchMatMulOp, MatrixSetDiagOp>(op))
    return llvm::to_vector(llvm::seq(op->getNumOperands()));
  auto typed = static_cast<unsigned>(info.typedOperand);
  if (isa<SelectOp, SelectV2Op, DynamicUpdateSliceOp, OneHotOp, SparseToDenseOp>(op))
    return {typed, typed + 1};
  if (isa<PadV2Op>(op))
    return {0, 2};
  return {typed};
}

Values mapData(Operation *op, function_ref<Value(Value)> change) {
  Values operands(op->getOperands());
  for (unsigned index : dataOperands(op))
    operands[index] = change(operands[index]);
  return operands;
}

Type rejectedType(Operation *op) {
  const OpInfo *info = infoOf(op);
  if (!info || std::cmp_greater_equal(info->typedOperand, op->getNumOperands()))
    return {};
  Value typed = op->getOperand(info->typedOperand);
  if (isAbsent(typed) || info->takes(elementTypeOf(typed)))
    return {};
  return elementTypeOf(typed);
}

bool hasRejectedIndexType(Operation *op, unsigned operand) {
  Value value = op->getOperand(operand);
  if (!infoOf(op) || isAbsent(value) || !isInteger(dtypeOf(value)) ||
      dtypeOf(value) == DType::Int32 || isa<ConcatenationOp, PackOp>(op) || !readsIndices(op) ||
      llvm::is_contained(dataOperands(op), operand))
    return false;
  return dtypeOf(value) != DType::Int64 || !readsInt64Indices(op);
}

int64_t broadcastRankLimit(Operation *op) { return cappedRank(op, infoOf(op)->maxBroadcastRank); }

bool exceedsRank(Operation *op) {
  const OpInfo *info = infoOf(op);
  if (!info || info->maxRank == 0)
    return false;
  auto isTooHigh = [&](Value value) { return hasRankAbove(value, cappedRank(op, info->maxRank)); };
  return llvm::any_of(op->getOperands(), isTooHigh) || llvm::any_of(op->getResults(), isTooHigh);
}

bool exceedsBroadcastRank(Operation *op) {
  const OpInfo *info = infoOf(op);
  if (!info || info->maxBroadcastRank == 0 ||
      !hasRankAbove(op->getResult(0), broadcastRankLimit(op)))
    return false;
  Shape first = shapeOf(op->getOperand(0));
  return !llvm::all_of(op->getOperands(), [&](Value value) { return shapeOf(value) == first; });
}

bool onlyMovesData(Operation *op) {
  return infoOf(op)->role == Role::Movement ||
         isa<SelectOp, SelectV2Op, FillOp, OneHotOp, SparseToDenseOp, MatrixDiagOp,
             MatrixSetDiagOp>(op);
}

} // namespace graphkiln::runtime
