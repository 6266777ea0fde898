// The conditions on which LiteRT's XNNPACK delegate takes an op, with its default options.

#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

constexpr int64_t xnnpackRank = 6;

bool isPlainFloat(Value value) {
  return dtypeOf(value) == DType::Float32 || dtypeOf(value) == DType::Float16;
}

bool isEightBit(Value value) {
  return gridOf(value) && (dtypeOf(value) == DType::Int8 || dtypeOf(value) == DType::UInt8);
}

/// 0, which no rule accepts, for a tensor that has not exactly one.
float scaleOf(Value value) {
  return gridOf(value) ? static_cast<float>(gridOf(value).getScale()) : 0;
}

/// Whether the op only decodes a constant, which the delegate does once as it loads.
bool decodesConstant(Operation *op) {
  if (!llvm::isa_and_present<DequantizeOp, DensifyOp>(op))
    return false;
  Value input = op->getOperand(0);
  if (isa<DensifyOp>(op))
    return isStored(input);
  return (constantOf(input) || input.getDefiningOp<DensifyOp>()) &&
         (dtypeOf(input) == DType::Float16 || dtypeOf(input) == DType::Int8);
}

bool isKnownAtLoad(Value value) {
  return isStored(value) || decodesConstant(value.getDefiningOp());
}

/// Whether the delegate hands the float16 constant behind `value` to its kernels as it is.
bool staysHalf(Value value) {
  if (!isWidenedHalf(value))
    return dtypeOf(value) == DType::Float16;
  return llvm::all_of(value.getUses(), [](mlir::OpOperand &use) {
    return isa<FullyConnectedOp, Conv2DOp, DepthwiseConv2DOp>(use.getOwner()) &&
           use.getOperandNumber() != 0;
  });
}

enum class XnnpackTypes : uint8_t { NoKernel, Float, FloatOrEightBit };

XnnpackTypes xnnpackTypes(Operation *op) {
  if (isa<AbsOp, CeilOp, CosOp, ExpOp, FloorOp, GeluOp, HardSwishOp, LogOp, NegOp, ReluOp, Relu6Op,
          ReluN1To1Op, RoundOp, RsqrtOp, SinOp, SqrtOp, SquareOp, DivOp, MaximumOp, MinimumOp,
          PreluOp, SquaredDifferenceOp, AveragePool2DOp, SoftmaxOp>(op))
    return XnnpackTypes::Float;
  if (isa<DequantizeOp, QuantizeOp, EluOp, LeakyReluOp, LogisticOp, TanhOp, AddOp, SubOp, MulOp,
          BatchMatMulOp, Conv2DOp, DepthwiseConv2DOp, TransposeConvOp, FullyConnectedOp,
          MaxPool2DOp, MeanOp, SumOp, ReduceMaxOp, ReduceMinOp, ConcatenationOp, DepthToSpaceOp,
          SpaceToDepthOp, PadOp, ReshapeOp, ResizeBilinearOp, SliceOp, StridedSliceOp, SplitOp,
          TransposeOp, ReadVariableOp, AssignVariableOp>(op))
    return XnnpackTypes::FloatOrEightBit;
  return XnnpackTypes::NoKernel;
}

/// The operands and results that are neither weights nor sizes.
Values activationsOf(Operation *op) {
  Values tensors(op->getResults());
  if (isa<AssignVariableOp>(op))
    tensors.push_back(op->getOperand(1));
  else if (infoOf(op)->role == Role::Binary || isa<ConcatenationOp>(op))
    llvm::append_range(tensors, op->getOperands());
  else if (!isa<ReadVariableOp>(op))
    tensors.push_back(op->getOperand(infoOf(op)->typedOperand));
  return tensors;
}

std::string whyXnnpackDeclinesTensors(Operation *op) {
  XnnpackTypes types = xnnpackTypes(op);
  if (types == XnnpackTypes::NoKernel)
    return "XNNPACK has no such kernel";
  Role role = infoOf(op)->role;
  bool checksShapes = role == Role::Unary || role == Role::Binary ||
                      infoOf(op)->quantRule == QuantRule::Weighted ||
                      isa<ReshapeOp, PadOp, TransposeOp, ResizeBilinearOp>(op);
  for (Value tensor : activationsOf(op)) {
    if (!isPlainFloat(tensor) && (types == XnnpackTypes::Float || !isEightBit(tensor)))
      return text("XNNPACK has no kernel for ", describeElements(tensor));
    if (checksShapes && loadedRank(tensor) > xnnpackRank)
      return text("it has more than ", xnnpackRank, " axes");
    if (checksShapes && llvm::is_contained(loadedSizes(tensor), 0))
      return "a tensor is empty";
  }
  if (activationOf(op) > Activation::Relu6)
    return "XNNPACK cannot fuse its activation";
  return "";
}

StringRef whyXnnpackDeclinesScales(Operation *op) {
  if (op->getNumResults() != 1 || !isEightBit(op->getResult(0)) || !isEightBit(op->getOperand(0)))
    return "";
  Value input = op->getOperand(0);
  Value result = op->getResult(0);
  float ratio = scaleOf(input) / scaleOf(result);
  auto within = [](float value, float least, float most) { return value >= least && value < most; };
  auto isRescalable = [](float value) { return value >= 0x1p-8F && value <= 0x1p7F; };
  bool fits = true;
  if (isa<AddOp, SubOp>(op))
    fits = within(ratio, 0x1p-10F, 0x1p8F) &&
           within(scaleOf(op->getOperand(1)) / scaleOf(result), 0x1p-10F, 0x1p8F);
  else if (isa<MulOp>(op))
    fits = within(scaleOf(input) * scaleOf(op->getOperand(1)) / scaleOf(result), 0x1p-16F, 0x1p8F);
  else if (auto leaky = dyn_cast<LeakyReluOp>(op))
    fits = isRescalable(ratio) && isRescalable(std::abs(ratio * leaky.getAlpha()));
  else if (isa<QuantizeOp>(op))
    fits = dtypeOf(input) == dtypeOf(result) && isRescalable(ratio);
  else if (isa<ReshapeOp>(op))
    fits = gridOf(input) == gridOf(result);
  else if (isa<ConcatenationOp>(op) && dtypeOf(result) == DType::UInt8)
    fits = llvm::all_of(op->getOperands(), [&](Value v) { return gridOf(v) == gridOf(result); });
  return fits ? "" : "XNNPACK cannot convert between its scales";
}

StringRef whyXnnpackDeclinesWeightType(Operation *op, Value input, Value weights) {
  DType type = dtypeOf(weights);
  bool isDense = isa<FullyConnectedOp>(op);
  bool isNarrow = type == DType::Int4 || type == DType::Int2;
  bool mixes = isPlainFloat(input) ? !isa<DepthwiseConv2DOp>(op) : dtypeOf(input) == DType::Int8;
  if (type != dtypeOf(input) && !(mixes && (type == DType::Int8 || (isNarrow && isDense))))
    return "XNNPACK has no kernel for these weights with this input";
  if (isDense && isNarrow && loadedSizes(weights).back() * bitWidth(type) % 8 != 0)
    return "the rows of its weights do not fill whole bytes";
  if (auto blocks = dyn_cast<mlir::quant::UniformQuantizedSubChannelType>(elementTypeOf(weights)))
    if (blocks.getBlockSizes().back() % 32 != 0)
      return "the size of its blocks is no multiple of 32";
  return "";
}

StringRef whyXnnpackDeclinesLayer(Operation *op) {
  Value input = op->getOperand(infoOf(op)->typedOperand);
  Value weights = op->getOperand(1);
  Value bias = op->getOperands().back();
  bool isDense = isa<FullyConnectedOp>(op);
  if (loadedRank(weights) != (isDense ? 2 : 4) || (!isDense && loadedRank(input) != 4))
    return "its rank is not known";
  if (isDense && (intOption(op, "weights_format") != 0 || OpFacts(op).isSparse(1)))
    return "its weights are shuffled or sparse";
  auto isFixed = [](Value value) { return isAbsent(value) || isKnownAtLoad(value); };
  if (!isFixed(weights) || !isFixed(bias))
    return "its weights are computed";
  if (isAbsent(bias) && isa<Conv2DOp, DepthwiseConv2DOp>(op))
    return "it has no bias";
  if (!isAbsent(bias) && !isPlainFloat(bias) &&
      !(isQuantized(bias) && dtypeOf(bias) == DType::Int32))
    return "XNNPACK does not read the type of its bias";
  if (!isAbsent(bias) && isPlainFloat(weights) && staysHalf(bias) && !staysHalf(weights))
    return "its bias is float16 and its weights are not";
  if (dtypeOf(input) != dtypeOf(op->getResult(0)))
    return "its input and result differ in type";
  return whyXnnpackDeclinesWeightType(op, input, weights);
}

StringRef whyXnnpackDeclinesProduct(BatchMatMulOp op) {
  Value lhs = op.getLhs();
  Value rhs = op.getRhs();
  if (loadedRank(lhs) < 2 || loadedRank(rhs) < 2)
    return "its rank is not known";
  if (dtypeOf(lhs) == DType::Float32 && dtypeOf(rhs) == DType::Int8)
    return "";
  if (dtypeOf(lhs) != dtypeOf(rhs) || (!isPlainFloat(rhs) && !gridOf(rhs)))
    return "its operands differ in type";
  if (dtypeOf(rhs) == DType::Int8 && gridOf(rhs).getZeroPoint() != 0)
    return "the zero point of its second operand is not 0";
  return "";
}

StringRef whyXnnpackDeclinesWindow(Operation *op) {
  auto transposed = dyn_cast<TransposeConvOp>(op);
  if (transposed && !constantOf(transposed.getOutputShape()))
    return "the shape of its result is computed";
  if (transposed && transposed.getPadding() == Padding::Valid)
    return "";
  Ints window = transposed
                    ? Ints(ArrayRef<int64_t>(loadedSizes(transposed.getFilter())).slice(1, 2))
                    : Ints{intOption(op, "filter_height"), intOption(op, "filter_width")};
  bool skips = intOption(op, "stride_h") > window[0] || intOption(op, "stride_w") > window[1];
  return skips ? "its stride is larger than its window" : "";
}

/// For the ops whose further operands are axes, sizes or bounds.
StringRef whyXnnpackDeclinesParameters(Operation *op) {
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    if (std::cmp_equal(index, infoOf(op)->typedOperand))
      continue;
    if (!constantInts(operand))
      return "its sizes or axes are computed";
    if (dtypeOf(operand) != DType::Int32 && !isa<SliceOp, TransposeOp>(op))
      return "its sizes or axes are not int32";
  }
  Ints last = constantInts(op->getOperands().back()).value_or(Ints());
  if (isa<ReshapeOp>(op) && last.size() == 1 && last[0] <= 0)
    return "it flattens to an open size";
  if (isa<SliceOp>(op) && llvm::is_contained(last, 0))
    return "its result is empty";
  if (isa<PadOp, TransposeOp, MeanOp, SumOp, ReduceMaxOp, ReduceMinOp>(op) &&
      (last.empty() ||
       (loadedRank(op->getOperand(0)) == 0 && (last == Ints{0} || isa<PadOp, TransposeOp>(op)))))
    return "it works on no axis";
  if (auto slice = dyn_cast<StridedSliceOp>(op)) {
    if (slice.getEllipsisMask() != 0 || slice.getNewAxisMask() != 0 ||
        slice.getShrinkAxisMask() != 0 || std::ssize(last) != loadedRank(slice.getInput()))
      return "it adds, drops or skips axes";
    if (llvm::any_of(last, [](int64_t stride) { return stride != 1; }))
      return "a stride is not 1";
  }
  return "";
}

StringRef whyXnnpackDeclinesForm(Operation *op) {
  if (infoOf(op)->quantRule == QuantRule::Weighted) {
    StringRef reason = whyXnnpackDeclinesLayer(op);
    return reason.empty() && isa<TransposeConvOp>(op) ? whyXnnpackDeclinesWindow(op) : reason;
  }
  if (auto matmul = dyn_cast<BatchMatMulOp>(op))
    return whyXnnpackDeclinesProduct(matmul);
  if (isa<AveragePool2DOp, MaxPool2DOp>(op))
    return whyXnnpackDeclinesWindow(op);
  if (isa<ConcatenationOp>(op))
    return op->getNumOperands() < 2 || op->getNumOperands() > 5 ? "it does not join 2 to 5 tensors"
                                                                : "";
  if (isa<SplitOp>(op) && (op->getNumResults() < 2 || op->getNumResults() > 4))
    return "it does not give 2 to 4 tensors";
  if (isa<DepthToSpaceOp, SpaceToDepthOp>(op))
    return intOption(op, "block_size") <= 1 ? "its block size is 1" : "";
  if (isa<PreluOp>(op) && !isKnownAtLoad(op->getOperand(1)))
    return "its slopes are computed";
  if (auto leaky = dyn_cast<LeakyReluOp>(op); leaky && !std::isnormal(leaky.getAlpha()))
    return "its slope is 0";
  if (auto softmax = dyn_cast<SoftmaxOp>(op); softmax && softmax.getBeta() != 1)
    return "its beta is not 1";
  if (isa<DequantizeOp>(op) && !isEightBit(op->getOperand(0)))
    return "its input is not an 8-bit tensor";
  if (isa<ReadVariableOp, AssignVariableOp>(op) && !op->getOperand(0).getDefiningOp<VarHandleOp>())
    return "its variable is passed in";
  if (isa<ReadVariableOp>(op) && loadedRank(op->getResult(0)) == 0)
    return "it reads a scalar";
  if (infoOf(op)->role == Role::Movement || infoOf(op)->role == Role::Reduction ||
      isa<ResizeBilinearOp>(op))
    return whyXnnpackDeclinesParameters(op);
  return "";
}

} // namespace

std::string whyXnnpackDeclines(Operation *op) {
  auto isTaken = [](Operation *user) { return whyXnnpackDeclines(user).empty(); };
  if (decodesConstant(op)) {
    auto mayGo = [&](Operation *user) {
      return isa<mlir::func::ReturnOp>(user) || decodesConstant(user) || isTaken(user);
    };
    return llvm::all_of(op->getUsers(), mayGo) ? "" : "an op that is left out reads it";
  }
  if (isa<VarHandleOp>(op))
    return llvm::any_of(op->getUsers(), isTaken) ? "" : "no op that is taken uses the variable";
  if (std::string reason = whyXnnpackDeclinesTensors(op); !reason.empty())
    return reason;
  StringRef reason = whyXnnpackDeclinesForm(op);
  return (reason.empty() ? whyXnnpackDeclinesScales(op) : reason).str();
}

} // namespace graphkiln::runtime
