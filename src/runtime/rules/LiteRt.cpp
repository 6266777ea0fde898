// What LiteRT's own kernels refuse or get wrong, even in the latest release.

#include "lite/Sparse.h"
#include "lite/Versions.h"
#include "runtime/legalize/KernelLimits.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

bool readsSparse(Operation *op, unsigned operand) {
  if (!isa<FullyConnectedOp>(op))
    return isa<DensifyOp, LstmOp, UnidirectionalSequenceLstmOp>(op);
  Value weights = op->getOperand(operand);
  auto layout = weights.getDefiningOp()->getAttrOfType<mlir::DictionaryAttr>(sparsityAttr);
  auto blockMap = layout.getAs<mlir::DenseI32ArrayAttr>("block_map");
  return operand == 1 && (!isQuantized(weights) || (blockMap && !blockMap.empty()));
}

/// The axis of the weights that has one element for each of the result's channels.
int64_t channelAxis(Operation *op) {
  auto product = dyn_cast<BatchMatMulOp>(op);
  return product ? loadedRank(product.getRhs()) - (product.getAdjY() ? 2 : 1)
                 : infoOf(op)->weightAxis;
}

bool hasBlocks(Value value) {
  return isa<mlir::quant::UniformQuantizedSubChannelType>(elementTypeOf(value));
}

bool takesBlocks(Operation *op, bool isHybrid) {
  constexpr int64_t fewestRows = 4;
  Value weights = op->getOperand(1);
  return isHybrid && bitWidth(dtypeOf(weights)) < 8 &&
         (isa<EmbeddingLookupOp>(op) ||
          (isa<FullyConnectedOp>(op) && OpFacts(op).dim(1, 0) >= fewestRows));
}

StringRef whyScalesAreMisread(Operation *op, bool isHybrid) {
  OpFacts facts(op);
  Type element = elementTypeOf(op->getOperand(1));
  if (hasBlocks(op->getOperand(1)))
    return takesBlocks(op, isHybrid) ? "" : "no kernel takes these weights in blocks";
  if (auto channels = dyn_cast<mlir::quant::UniformQuantizedPerAxisType>(element))
    return channels.getQuantizedDimension() == channelAxis(op) &&
                   (isHybrid || !isa<BatchMatMulOp>(op))
               ? ""
               : "no kernel takes these scales of the weights";
  bool isGrouped = isa<DepthwiseConv2DOp>(op) ||
                   (isa<Conv2DOp>(op) && facts.dim(0, 3) > 0 && facts.dim(0, 3) != facts.dim(1, 3));
  return isHybrid && isGrouped && facts.dim(1, channelAxis(op)) != 1
             ? "the kernel needs a scale for each channel"
             : "";
}

StringRef whyWeightsAreMisread(Operation *op) {
  Value weights = op->getOperand(1);
  DType stored = dtypeOf(weights);
  DType computed = dtypeOf(op->getOperand(infoOf(op)->typedOperand));
  if (isa<EmbeddingLookupOp>(op))
    computed = dtypeOf(op->getResult(0));
  bool isHybrid = isFloat(computed) && !isFloat(stored);
  bool fits = stored == computed;
  if (isInteger(stored) && bitWidth(stored) == 8)
    fits |= !isa<Conv3DOp, Conv3DTransposeOp>(op);
  else if (isInteger(stored) && bitWidth(stored) < 8)
    fits |= isa<Conv2DOp, FullyConnectedOp, EmbeddingLookupOp>(op) ||
            (isa<DepthwiseConv2DOp>(op) && computed == DType::Int8);
  if (!fits)
    return "no kernel takes these weights with this input";
  if (isHybrid && isa<BatchMatMulOp>(op) && intOption(op, "asymmetric_quantize_inputs") != 0 &&
      loadedRank(weights) > 3 &&
      llvm::count(ArrayRef<int64_t>(loadedSizes(weights)).drop_back(2), 1) <
          loadedRank(weights) - 3)
    return "the kernel sums its weights wrongly across two batch axes";
  return whyScalesAreMisread(op, isHybrid);
}

bool hasUnreadIndices(Operation *op) {
  return llvm::any_of(llvm::seq(op->getNumOperands()), [&](unsigned operand) {
    return hasRejectedIndexType(op, operand) && !(isa<GatherOp, GatherNdOp, TopKV2Op>(op) &&
                                                  dtypeOf(op->getOperand(operand)) == DType::Int16);
  });
}

} // namespace

std::string whyLiteRtLacksKernel(Operation *op) {
  if (typeReach(op) == Reach::None)
    return whyBeyondTypes(op);
  return rankReach(op) == Reach::None ? whyBeyondRank(op) : "";
}

std::string whyNoRuntimeTakes(Operation *op) {
  OpFacts facts(op);
  for (unsigned operand : llvm::seq(op->getNumOperands()))
    if (facts.isSparse(operand) && !readsSparse(op, operand))
      return "its kernel would read a sparse tensor as a dense one";
  if (isa<DequantizeOp>(op) && hasBlocks(op->getOperand(0)))
    return "its kernel takes no scales in blocks";
  if (std::max(op->getNumOperands(), op->getNumResults()) > std::numeric_limits<uint16_t>::max())
    return "the runtime counts its tensors in 16 bits";
  if (hasWideWindow(op))
    return "the runtime keeps strides, dilations, padding and multipliers in 16 bits";
  if (hasUnreadIndices(op))
    return "its kernel does not read indices of this type";
  bool poolsPlainIntegers =
      isa<AveragePool2DOp, MaxPool2DOp>(op) && isInteger(facts.out()) && !facts.isQuantized(0);
  if ((isa<ConcatenationOp>(op) || poolsPlainIntegers) && activationOf(op) != Activation::None)
    return "its kernel cannot fuse an activation";
  if (isa<ReduceProdOp>(op) && facts.isQuantized(0) &&
      shapeOf(op->getOperand(0)).elementCount() == shapeOf(op->getResult(0)).elementCount())
    return "its kernel does not rescale a product of one number";
  return hasWeights(op) && facts.has(1) ? whyWeightsAreMisread(op).str() : "";
}

} // namespace graphkiln::runtime
