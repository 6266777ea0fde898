// Ops that the GPU gets right alone, and wrong beside certain others.

#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

bool isPlainPad(Value value) {
  return llvm::isa_and_present<PadOp, PadV2Op>(value.getDefiningOp());
}

bool isRectified(Value value) {
  Operation *op = value.getDefiningOp();
  return op && (isa<ReluOp, Relu6Op>(op) || activationOf(op) == Activation::Relu ||
                activationOf(op) == Activation::Relu6);
}

/// The GPU merges a pad into the pool after it, whose own padding holds no numbers. Returns whether
/// it does so here, to no effect on the result.
bool mergesIntoPool(Operation *pad) {
  Value padded = pad->getResult(0);
  auto pool = padded.hasOneUse() ? dyn_cast<MaxPool2DOp>(*padded.user_begin()) : nullptr;
  Ints amounts = constantInts(pad->getOperand(1)).value_or(Ints());
  if (!pool || pool.getPadding() != Padding::Valid || amounts.size() != 8 ||
      isPlainPad(pad->getOperand(0)))
    return false;
  Ints windows{1, pool.getFilterHeight(), pool.getFilterWidth(), 1};
  for (auto [index, amount] : llvm::enumerate(amounts))
    if (amount >= windows[index / 2])
      return false;
  return isa<PadOp>(pad) ? isRectified(pad->getOperand(0))
                         : splatOf(pad->getOperand(2)) == -std::numeric_limits<double>::infinity();
}

int64_t channelsOf(Value tensor) { return loadedRank(tensor) < 2 ? 1 : loadedSizes(tensor).back(); }

/// The GPU rounds the channels up to a multiple of four, and computes on the spare ones too. A
/// layer or a sum multiplies them by zero, which does not get rid of an infinity.
bool spoilsSpareChannels(Operation *op) {
  if (!isa<DivOp, FloorDivOp, FloorModOp, PowOp, LogOp, RsqrtOp, SqrtOp>(op))
    return false;
  Value argument = op->getOperand(isa<DivOp, FloorDivOp, FloorModOp>(op) ? 1 : 0);
  int64_t channels = channelsOf(op->getResult(0));
  if (channels % 4 == 0 || channelsOf(argument) != channels || splatOf(argument) ||
      isQuantized(argument) || staysOffZero(argument))
    return false;
  llvm::SetVector<Operation *> reached(op->user_begin(), op->user_end());
  for (size_t i = 0; i < reached.size(); ++i) {
    Operation *user = reached[i];
    if (multiplyAccumulates(user) > 0 || isa<MeanOp, SumOp, ReduceProdOp>(user))
      return true;
    for (Value result : user->getResults())
      if (isFloat(dtypeOf(result)) && channelsOf(result) == channels)
        reached.insert_range(result.getUsers());
  }
  return false;
}

} // namespace

std::string whyGpuMisreadsInPlace(Operation *op) {
  if (isa<PadV2Op>(op) && mergesIntoPool(op))
    return "";
  auto isUnwritable = [](Value operand) {
    return isStored(operand) && bytesOf(operand) <= 4 &&
           !std::isfinite(splatOf(operand).value_or(0));
  };
  if ((infoOf(op)->role == Role::Binary || isa<PadV2Op, OneHotOp>(op)) &&
      llvm::any_of(op->getOperands(), isUnwritable))
    return "a shader cannot spell its infinite constant";
  if (isa<AveragePool2DOp, MaxPool2DOp>(op) && isPlainPad(op->getOperand(0)) &&
      !mergesIntoPool(op->getOperand(0).getDefiningOp()))
    return "the padding before it would not be counted";
  if (isa<PadV2Op>(op) &&
      llvm::any_of(op->getUsers(), llvm::IsaPred<Conv2DOp, DepthwiseConv2DOp, PadOp, PadV2Op>))
    return "the op after it would pad with zeros instead";
  auto joinsItsParts = [&](Operation *user) {
    return isa<ConcatenationOp>(user) &&
           llvm::all_of(user->getOperands(), [&](Value v) { return v.getDefiningOp() == op; });
  };
  if (isa<SplitOp, SplitVOp>(op) && llvm::any_of(op->getUsers(), joinsItsParts))
    return "its parts are joined again, and would keep their order";
  auto isLeftOut = [](Operation *user) {
    return infoOf(user) && !(whyGpuDeclines(user).empty() && whyGpuMisreads(user).empty());
  };
  if (infoOf(op)->role == Role::Binary && dtypeOf(op->getResult(0)) == DType::Bool &&
      !isa<LogicalAndOp>(op) && llvm::any_of(op->getUsers(), isLeftOut))
    return "an op that is left out reads it";
  return spoilsSpareChannels(op) ? "it would give infinities in the GPU's spare channels" : "";
}

} // namespace graphkiln::runtime
