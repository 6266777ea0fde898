// A uint8 number with the zero point z stands for the same real as that number less 128 does in
// int8, with the zero point z - 128.

#include "lite/Functions.h"
#include "lite/QuantizedTypes.h"
#include "runtime/micro/Micro.h"
#include "runtime/micro/Retyping.h"
#include "runtime/rules/Rules.h"
#include "support/Job.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

constexpr int64_t unsignedOffset = 128;

bool isUnsignedReal(Value value) {
  return !isAbsent(value) && dtypeOf(value) == DType::UInt8 && channelScalesOf(value.getType());
}

Type signedTwinOf(Value value) {
  ChannelScales own = *channelScalesOf(value.getType());
  for (int64_t &point : own.zeroPoints)
    point -= unsignedOffset;
  return quantizedType(value.getContext(), DType::Int8, own.scales, own.zeroPoints, own.axis);
}

/// Micro casts no uint8, but dequantises it. An input's pixels become reals with a scale of 1.
void dequantizeRawInput(Value input) {
  Values copies{input};
  SmallVector<Operation *> casts;
  for (size_t next = 0; next < copies.size(); ++next) {
    for (Operation *user : copies[next].getUsers()) {
      if (isa<CastOp>(user))
        casts.push_back(user);
      else if (isa<ReshapeOp, SqueezeOp, ExpandDimsOp, TransposeOp, SliceOp, StridedSliceOp>(user))
        copies.push_back(user->getResult(0));
      else
        return;
    }
  }
  Type element = quantizedType(input.getContext(), DType::UInt8, {1}, {0});
  for (Value copy : copies)
    setElementType(copy, element);
  for (Operation *cast : casts) {
    BuilderBefore b(cast);
    cast->getResult(0).replaceAllUsesWith(
        b.cast(b.op<DequantizeOp>(cast->getOperand(0)), dtypeOf(cast->getResult(0))));
    cast->erase();
  }
}

/// The int8 convolutions ignore a zero point of their weights. Takes it off, and widens the scale
/// of each channel that then does not fit. Returns how many those are.
int64_t centreWeights(Operation *op) {
  const Tensor *stored = constantOf(op->getOperand(1));
  mlir::quant::UniformQuantizedType grid = gridOf(op->getOperand(1));
  int64_t axis = infoOf(op)->weightAxis;
  int64_t channels = stored->dim(axis);
  int64_t inner = product(stored->shape().drop_front(axis + 1));
  Ints weights = stored->toInts();
  std::vector<double> growth(channels, 1);
  for (auto [i, weight] : llvm::enumerate(weights)) {
    weight -= grid.getZeroPoint();
    double &own = growth[i / inner % channels];
    own = std::max(own, static_cast<double>(weight) / (weight < 0 ? INT8_MIN : INT8_MAX));
  }
  int64_t widened = channels - llvm::count(growth, 1);
  if (widened > 0 && isa<FullyConnectedOp>(op))
    return 0;
  BuilderBefore b(op);
  auto replace = [&](mlir::OpOperand &operand, Ints numbers, double scale, int64_t ownAxis) {
    int64_t stride = product(ArrayRef<int64_t>(loadedSizes(operand.get())).drop_front(ownAxis + 1));
    for (auto [i, number] : llvm::enumerate(numbers))
      number = std::llround(static_cast<double>(number) / growth[i / stride % channels]);
    auto scales = llvm::map_to_vector(ArrayRef(growth).take_front(widened > 0 ? channels : 1),
                                      [&](double factor) { return scale * factor; });
    DType type = dtypeOf(operand.get());
    operand.set(
        b.constant(Tensor::fromInts(type, loadedSizes(operand.get()), numbers),
                   quantizedType(b.context(), type, scales, Ints(scales.size(), 0), ownAxis)));
  };
  replace(op->getOpOperand(1), weights, grid.getScale(), axis);
  if (mlir::OpOperand &bias = op->getOpOperands().back(); widened > 0 && !isAbsent(bias.get()))
    replace(bias, constantOf(bias.get())->toInts(),
            grid.getScale() * gridOf(op->getOperand(infoOf(op)->typedOperand)).getScale(), 0);
  return widened;
}

bool hasSignedForm(Operation *op) {
  if (llvm::none_of(tensorsOf(op), isUnsignedReal))
    return true;
  if (!infoOf(op) || isa<CastOp, BitcastOp>(op) ||
      llvm::any_of(op->getOperands(), [](Value v) { return v.getDefiningOp<StoredOp>(); }))
    return false;
  if (!isLayer(op) || !isQuantized(op->getResult(0)))
    return true;
  Value bias = op->getOperands().back();
  return constantOf(op->getOperand(1)) && gridOf(op->getOperand(1)) &&
         gridOf(op->getOperand(infoOf(op)->typedOperand)) &&
         (isAbsent(bias) || (constantOf(bias) && loadedRank(bias) == 1));
}

/// Returns how many channels of weights were rounded.
int64_t moveOperands(Operation *op) {
  // These read uint8 constants as they are.
  if (isa<DequantizeOp>(op) || (hasWeights(op) && !isQuantized(op->getResult(0))))
    return 0;
  bool hasUnsignedWeights = isLayer(op) && isUnsignedReal(op->getOperand(1));
  BuilderBefore b(op);
  for (mlir::OpOperand &operand : op->getOpOperands()) {
    if (const Tensor *stored = constantOf(operand.get()); stored && isUnsignedReal(operand.get())) {
      Ints numbers = stored->toInts();
      for (int64_t &number : numbers)
        number -= unsignedOffset;
      operand.set(b.constant(Tensor::fromInts(DType::Int8, stored->shape(), numbers),
                             signedTwinOf(operand.get())));
    }
    // Only in uint8 does this op rescale.
    if (isa<ConcatenationOp>(op) && isQuantized(op->getResult(0)) &&
        gridOf(operand.get()) != gridOf(op->getResult(0)))
      operand.set(b.typedOp<QuantizeOp>(elementTypeOf(op->getResult(0)), operand.get()));
  }
  return hasUnsignedWeights ? centreWeights(op) : 0;
}

} // namespace

void moveUnsignedToSigned(ModuleOp module) {
  FuncOp entry = entryFunctions(module).front();
  for (Value input : entry.getArguments())
    if (dtypeOf(input) == DType::UInt8 && !isQuantized(input))
      dequantizeRawInput(input);
  refreshFunctionType(entry);
  SmallVector<Operation *> ops = opsWhere(module, isOperator);
  auto isRefused = [](Operation *op) {
    return llvm::any_of(tensorsOf(op), isUnsignedReal) && !whyMicroRefuses(op).empty();
  };
  if (llvm::none_of(ops, isRefused) || !llvm::all_of(ops, hasSignedForm))
    return;

  // The inputs and outputs keep their types.
  SmallVector<Type> outputTypes(outputsOf(entry).getTypes());
  Operation *terminator = entry.front().getTerminator();
  for (Value tensor : llvm::filter_to_vector(computedTensorsOf(module), isUnsignedReal)) {
    if (!llvm::is_contained(entry.getArguments(), tensor)) {
      setElementType(tensor, signedTwinOf(tensor));
      continue;
    }
    Value moved =
        BuilderBefore(&entry.front().front()).typedOp<QuantizeOp>(signedTwinOf(tensor), tensor);
    tensor.replaceUsesWithIf(moved, [&](mlir::OpOperand &use) {
      return use.getOwner() != moved.getDefiningOp() && !isa<DequantizeOp>(use.getOwner());
    });
  }
  int64_t rounded = 0;
  for (Operation *op : ops)
    rounded += moveOperands(op);
  for (auto [output, type] : llvm::zip_equal(terminator->getOpOperands(), outputTypes))
    if (output.get().getType() != type)
      output.set(BuilderBefore(terminator).typedOp<QuantizeOp>(elementTypeOf(type), output.get()));
  removeDeadCode(module);
  for (FuncOp function : module.getOps<FuncOp>())
    refreshFunctionType(function);
  if (rounded > 0)
    warn(text("the uint8 weights of ", counted(rounded, "channel"),
              " do not fit int8 without a zero point, and are rounded again, by at most one step"));
}

} // namespace graphkiln::runtime
