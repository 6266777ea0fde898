#include "runtime/legalize/KernelLimits.h"

#include "lite/KernelReach.h"

namespace graphkiln::runtime {

using namespace lite;

namespace {

bool readsIndices(Operation *op) {
  return onlyMovesData(op) || infoOf(op)->role == Role::Reduction ||
         isa<ScatterNdOp, ArgMaxOp, ArgMinOp, TopKV2Op, CumsumOp, SegmentSumOp,
             UnsortedSegmentSumOp, UnsortedSegmentProdOp, UnsortedSegmentMinOp,
             UnsortedSegmentMaxOp, ResizeBilinearOp, ResizeNearestNeighborOp, Rfft2dOp,
             NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(op);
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

int64_t rankLimit(Operation *op, int64_t cap) {
  return std::min(lite::rankLimit(*infoOf(op)), cap);
}

bool exceedsRank(Operation *op, int64_t cap) {
  return infoOf(op) && limitedRank(op) > rankLimit(op, cap);
}

std::string whyBeyondTypes(Operation *op) {
  Type type = rejectedType(op);
  return type ? text("LiteRT has no kernel for ", isQuantized(type) ? "quantized " : "",
                     dtypeOf(type))
              : text("LiteRT cannot convert to ", dtypeOf(op->getResult(0)));
}

std::string whyBeyondRank(Operation *op) {
  return text("LiteRT's kernel ", infoOf(op)->maxRank != 0 ? "takes" : "broadcasts", " at most ",
              rankLimit(op), " axes");
}

bool onlyMovesData(Operation *op) {
  return infoOf(op)->role == Role::Movement ||
         isa<SelectOp, SelectV2Op, FillOp, OneHotOp, SparseToDenseOp, MatrixDiagOp,
             MatrixSetDiagOp>(op);
}

} // namespace graphkiln::runtime
