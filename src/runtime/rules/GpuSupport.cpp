// The conditions on which LiteRT's GPU delegate takes an op, with its default options.

#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

constexpr int gpuRank = 4;
constexpr int anyVersion = std::numeric_limits<int>::max();

/// The delegate reads a float16 constant itself, in place of the DEQUANTIZE.
bool isGpuInput(Value value) { return isComputed(value) && !isWidenedHalf(value); }

/// 0 for an op that the delegate lacks.
int newestGpuVersion(Operation *op) {
  if (isa<BatchMatMulOp, CastOp, DepthToSpaceOp, HardSwishOp, MeanOp, SumOp, ReduceMaxOp,
          ReduceMinOp, ReduceProdOp, PackOp, SplitOp, SplitVOp, TileOp>(op))
    return anyVersion;
  if (isa<FullyConnectedOp>(op))
    return 9;
  if (isa<Conv2DOp, DepthwiseConv2DOp>(op))
    return 6;
  if (isa<LstmOp, StridedSliceOp, TransposeOp>(op))
    return 4;
  if (isa<DequantizeOp, MulOp, ResizeBilinearOp, ResizeNearestNeighborOp, TransposeConvOp>(op))
    return 3;
  if (isComparison(op) ||
      isa<AbsOp, AddOp, AddNOp, CosOp, DivOp, EluOp, ExpOp, FloorOp, FloorDivOp, FloorModOp, GeluOp,
          LogisticOp, LogOp, LogicalAndOp, MaximumOp, MinimumOp, NegOp, PowOp, RsqrtOp, SignOp,
          SinOp, SqrtOp, SquareOp, SquaredDifferenceOp, SubOp, TanhOp, AveragePool2DOp, MaxPool2DOp,
          ConcatenationOp, MirrorPadOp, PadOp, PadV2Op, QuantizeOp, ReluOp, Relu6Op, ReluN1To1Op,
          LeakyReluOp, SliceOp, SoftmaxOp, SpaceToDepthOp>(op))
    return 2;
  return isa<CumsumOp, DensifyOp, GatherOp, OneHotOp, PreluOp, ReshapeOp, SelectOp, SelectV2Op>(op)
             ? 1
             : 0;
}

bool gpuTakesType(Operation *op, Value tensor) {
  bool isResult = tensor.getDefiningOp() == op;
  switch (dtypeOf(tensor)) {
  case DType::Float32:
  case DType::Float16:
  case DType::Int8:
  case DType::UInt8: return true;
  case DType::Int32: return isa<CastOp>(op) || (!isResult && isa<OneHotOp, GatherOp>(op));
  case DType::Bool:
    return isa<CastOp, LogicalAndOp>(op) ||
           (isResult ? isComparison(op) : isa<SelectOp, SelectV2Op>(op));
  default: return false;
  }
}

/// ADD and MUL take operands of unequal rank only in the shapes that image models have.
bool gpuAlignsRanks(Ints longer, Ints shorter) {
  if (longer.size() < shorter.size())
    std::swap(longer, shorter);
  if (shorter.size() <= 1 || shorter.size() == longer.size())
    return true;
  if (longer.size() != gpuRank)
    return false;
  if (shorter.size() == 3 || shorter == Ints{1, 1})
    return longer[0] == 1;
  return longer[0] == shorter[0] && longer[3] == shorter[1];
}

StringRef whyGpuDeclinesLogic(Operation *op) {
  Value result = op->getResult(0);
  if (isComparison(op)) {
    Operation *user = result.hasOneUse() ? *result.user_begin() : nullptr;
    bool feedsFloats = llvm::isa_and_present<CastOp, SelectOp, SelectV2Op>(user) &&
                       isFloat(dtypeOf(user->getResult(0)));
    return feedsFloats ? "" : "its result does not go to one CAST or SELECT of floats";
  }
  if (isa<CastOp>(op)) {
    DType from = dtypeOf(op->getOperand(0));
    DType to = dtypeOf(result);
    auto isWord = [](DType type) { return type == DType::Float32 || type == DType::Int32; };
    bool fits = (isWord(from) && isWord(to)) || (from == DType::Bool && isFloat(to)) ||
                (isFloat(from) && to == DType::Bool);
    return fits ? "" : "the GPU delegate has no such conversion";
  }
  for (Value branch : op->getOperands().drop_front()) {
    bool isOneNumber = loadedRank(branch) <= 1 && product(loadedSizes(branch)) == 1;
    if ((!isOneNumber && loadedSizes(branch) != loadedSizes(result)) ||
        (isGpuInput(branch) && loadedRank(branch) == 2))
      return "its values broadcast or are matrices";
  }
  return "";
}

StringRef whyGpuDeclinesMovement(Operation *op) {
  int64_t rank = loadedRank(op->getOperand(0));
  if (auto gather = dyn_cast<GatherOp>(op))
    return loadedRank(gather.getIndices()) == 1 && dtypeOf(gather.getIndices()) == DType::Int32
               ? ""
               : "its indices are not an int32 vector";
  if (isa<SliceOp, StridedSliceOp, PadOp, PadV2Op, MirrorPadOp>(op) && rank < 3)
    return "it has fewer than 3 axes";
  if (auto slice = dyn_cast<StridedSliceOp>(op); slice && slice.getShrinkAxisMask() != 0)
    return "it drops axes";
  if (auto pad = dyn_cast<MirrorPadOp>(op); pad && pad.getMode() != MirrorMode::Reflect)
    return "it repeats the edge";
  if (isa<DepthToSpaceOp, SpaceToDepthOp>(op) && intOption(op, "block_size") <= 1)
    return "its block size is 1";
  return "";
}

StringRef whyGpuDeclinesForm(Operation *op) {
  Role role = infoOf(op)->role;
  int64_t inputs = llvm::count_if(op->getOperands(), isGpuInput);
  if (activationOf(op) == Activation::SignBit)
    return "the GPU delegate cannot fuse its activation";
  if (inputs == 0 && !isa<DequantizeOp, DensifyOp>(op))
    return "all its operands are constant";
  if (isComparison(op) || isa<CastOp, SelectOp, SelectV2Op>(op))
    return whyGpuDeclinesLogic(op);
  if (isa<AddOp, MulOp>(op) &&
      !gpuAlignsRanks(loadedSizes(op->getOperand(0)), loadedSizes(op->getOperand(1))))
    return "its operands differ in rank";
  if (isa<AddNOp>(op) && op->getNumOperands() != 2)
    return "it does not add 2 tensors";
  if (infoOf(op)->quantRule == QuantRule::Weighted && inputs > 2)
    return "its weights and its bias are computed";
  if (isa<FullyConnectedOp>(op) &&
      (intOption(op, "weights_format") != 0 || !isGpuInput(op->getOperand(0))))
    return "its weights are shuffled, or its input is constant";
  if (auto softmax = dyn_cast<SoftmaxOp>(op); softmax && softmax.getBeta() != 1)
    return "its beta is not 1";
  if (auto hot = dyn_cast<OneHotOp>(op)) {
    Ints sizes = loadedSizes(hot.getIndices());
    if (hot.getAxis() != -1 || inputs > 1 || sizes.empty() || product(sizes) != sizes.back())
      return "it does not add a last axis to a vector";
  }
  return role == Role::Movement ? whyGpuDeclinesMovement(op) : "";
}

} // namespace

std::string whyGpuDeclines(Operation *op) {
  auto isLeftOut = [](Operation *user) { return infoOf(user) && !whyGpuDeclines(user).empty(); };
  if (isa<DequantizeOp>(op) && isWidenedHalf(op->getResult(0)) &&
      llvm::any_of(op->getUsers(), isLeftOut))
    return "an op that is left out reads it";
  int newest = newestGpuVersion(op);
  if (newest == 0)
    return "the GPU delegate has no such kernel";
  if (highestRank(op) > gpuRank)
    return text("it has more than ", gpuRank, " axes");
  for (Value tensor : tensorsOf(op))
    if (!isStored(tensor) && !gpuTakesType(op, tensor))
      return text("the GPU delegate has no kernel for ", describeElements(tensor), " operands");
  if (int version = versionOf(op); version > newest)
    return text("it has version ", version, ", and the GPU delegate takes ", newest);
  return whyGpuDeclinesForm(op).str();
}

} // namespace graphkiln::runtime
