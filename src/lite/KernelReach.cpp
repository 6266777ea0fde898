
#include "lite/QuantizedTypes.h"
#include "lite/Values.h"
#include "lite/Versions.h"

namespace graphkiln::lite {
namespace {

/// The records do not list these, which no lowering makes and few kernels take.
bool isRare(DType type) {
  using enum DType;
  return llvm::is_contained({BFloat16, Int4, UInt4, Int2, Float8E4M3FN, Float8E5M2}, type);
}

Reach reachOf(Operation *op, Type element) {
  const OpInfo &info = *infoOf(op);
  if (info.takes(element))
    return Reach::Record;
  DType storage = dtypeOf(element);
  if (isRare(storage))
    return versionOf(op) > info.versions.front().version                          ? Reach::Record
           : info.role == Role::Movement || isa<SelectOp, SelectV2Op, FillOp>(op) ? Reach::Latest
                                                                                  : Reach::None;
  // Kernels go by the storage type. Those that rescale make nonsense of plain integers.
  Type twin = elementTypeFor(op->getContext(), storage);
  if (!isQuantized(element) && isInteger(storage) && bitWidth(storage) <= 16 &&
      (info.quantRule == QuantRule::Shared || info.quantRule == QuantRule::Special))
    twin = quantizedType(op->getContext(), storage, {1}, {0});
  if (info.takes(twin))
    return Reach::Record;
  return info.takesLater(element) || info.takesLater(twin) ? Reach::Latest : Reach::None;
}

int64_t knownRank(Value value) {
  return !isAbsent(value) && shapeOf(value).hasRank() ? rankOf(value) : 0;
}

} // namespace

Reach typeReach(Operation *op) {
  const OpInfo &info = *infoOf(op);
  // The fused recurrent layers have integer kernels that their records leave out.
  bool isRecurrent = info.quantRule == QuantRule::Special && !mlir::isMemoryEffectFree(op);
  if (isRecurrent || !OpFacts(op).has(info.typedOperand))
    return Reach::Record;
  Reach reach = reachOf(op, elementTypeOf(op->getOperand(info.typedOperand)));
  return isa<CastOp>(op) ? std::max(reach, reachOf(op, elementTypeOf(op->getResult(0)))) : reach;
}

Reach rankReach(Operation *op) {
  const OpInfo &info = *infoOf(op);
  int64_t rank = limitedRank(op);
  return rank <= rankLimit(info)  ? Reach::Record
         : rank <= info.laterRank ? Reach::Latest
                                  : Reach::None;
}

int64_t limitedRank(Operation *op) {
  const OpInfo &info = *infoOf(op);
  auto isLikeFirst = [&](Value operand) { return shapeOf(operand) == shapeOf(op->getOperand(0)); };
  if (info.maxBroadcastRank != 0)
    return llvm::all_of(op->getOperands(), isLikeFirst) ? 0 : knownRank(op->getResult(0));
  int64_t rank = 0;
  if (info.maxRank != 0)
    for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
      rank = std::max(rank, knownRank(tensor));
  return rank;
}

} // namespace graphkiln::lite
