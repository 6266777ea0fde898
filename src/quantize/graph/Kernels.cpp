#include "quantize/graph/Kernels.h"

#include "quantize/Layer.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// The integer kernel of the plain cell needs no ranges from inside it.
bool isPlainLstm(Operation *op) {
  if (activationOf(op) != Activation::Tanh || intOption(op, "diagonal_recurrent_tensors") != 0)
    return false;
  for (auto [index, operand] : llvm::drop_begin(llvm::enumerate(op->getOperands()))) {
    bool isWeight = index < lstm::recurrentWeights + lstm::gates ||
                    (index >= lstm::biases && index < lstm::biases + lstm::gates);
    bool isState = index == lstm::outputState || index == lstm::cellState;
    if (isWeight  ? !constantOf(operand)
        : isState ? !operand.getDefiningOp<VariableOp>() || !operand.hasOneUse()
                  : !isAbsent(operand))
      return false;
  }
  return true;
}

std::string whyNoSpecialKernel(Operation *op, DType storage) {
  if (isa<WhileOp, IfOp, ReadVariableOp, AssignVariableOp>(op))
    return "";
  if (isa<EmbeddingLookupOp>(op) && storage == DType::Int8)
    return "";
  if (isa<UnidirectionalSequenceLstmOp>(op) && storage == DType::Int8)
    return isPlainLstm(op) ? "" : "only the plain LSTM cell is made integer";
  return text("it has no ", storage, " kernel");
}

} // namespace

Values realOperands(Operation *op) {
  return Values(llvm::make_filter_range(op->getOperands(), isFloat32));
}

Values realResults(Operation *op) {
  return Values(llvm::make_filter_range(op->getResults(), isFloat32));
}

bool keepsScale(Operation *op) {
  const OpInfo *info = infoOf(op);
  return info && info->quantRule == QuantRule::Shared;
}

llvm::DenseSet<Operation *> opsThatScaleOutputs(FuncOp function) {
  llvm::DenseSet<Operation *> tail{&function.front().back()};
  auto handsScaleOn = [&](Operation *user) {
    return tail.contains(user) && (keepsScale(user) || isa<AddOp, mlir::func::ReturnOp>(user));
  };
  for (Operation &op : llvm::reverse(function.front())) {
    bool isLinearLayer = Layer::of(&op) && activationOf(&op) == Activation::None;
    if ((keepsScale(&op) || isLinearLayer || isa<AddOp, MulOp>(op)) &&
        llvm::any_of(op.getUsers(), handsScaleOn))
      tail.insert(&op);
  }
  return tail;
}

std::string whyNoIntegerKernel(Operation *op, DType storage) {
  const OpInfo *info = infoOf(op);
  if (info && info->quantRule == QuantRule::Special)
    return whyNoSpecialKernel(op, storage);
  if (!info || info->quantRule == QuantRule::FloatOnly ||
      !info->takes(Grid::uniform(storage, 1).type(op->getContext())))
    return text("it has no ", storage, " kernel");
  if (activationOf(op) == Activation::Tanh || activationOf(op) == Activation::SignBit)
    return "its fused activation has no integer form";
  if (info->quantRule == QuantRule::Weighted && !Layer::of(op))
    return "its weights are computed";
  return "";
}

Grid fixedResultGrid(Operation *op, DType storage) {
  if (storage == DType::Int16)
    return Grid::uniform(storage, 0x1p-15);
  const OpInfo &info = *infoOf(op);
  return Grid::uniform(DType::Int8, std::ldexp(1, -info.fractionBits), info.zeroPoint)
      .storedAs(storage);
}

double leastResultScale(Operation *op, ArrayRef<Grid> operands) {
  constexpr double largestMultiplier = 127;
  double coarsest = 0;
  for (const Grid &grid : operands)
    coarsest = std::max(coarsest, grid.scale());
  if (isa<MulOp, BatchMatMulOp, PreluOp>(op)) {
    double product = operands[0].scale() * operands[1].scale();
    return std::max(product, isa<PreluOp>(op) ? operands[0].scale() : 0) / largestMultiplier;
  }
  if (isa<SquaredDifferenceOp>(op))
    return coarsest * coarsest / 4000;
  return infoOf(op)->looksUp ? 0 : coarsest / largestMultiplier;
}

std::optional<std::string> variableOf(Operation *op) {
  auto handle = op->getOperand(0).getDefiningOp<VarHandleOp>();
  if (!handle)
    return std::nullopt;
  return text(handle.getContainer().size(), ":", handle.getContainer(), handle.getSharedName());
}

} // namespace graphkiln::quantize
