// Other ways to store an op's tensors.

#include "lite/QuantizedTypes.h"
#include "lite/Sparse.h"
#include "runtime/legalize/KernelLimits.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

Value dequantized(Builder &b, Value value) {
  return !isAbsent(value) && isQuantized(value) ? b.op<DequantizeOp>(value) : value;
}

// op(constants...)  ->  constant,  however large
LogicalResult storeResult(Operation *op, Rewriter &rewriter) {
  if (!infoOf(op) || op->getNumResults() != 1 || llvm::any_of(op->getOperands(), isComputed))
    return rewriter.decline("an operand is computed");
  std::optional<Tensor> tensor = isa<DensifyOp>(op) && OpFacts(op).isSparse(0)
                                     ? densified(op->getOperand(0).getDefiningOp<StoredOp>())
                                     : computeConstant(op->getResult(0));
  if (!tensor)
    return rewriter.decline("the result cannot be computed");
  return rewriter.replaceWith(rewriter.constant(*tensor, elementTypeOf(op->getResult(0))));
}

// op(sparse w)  ->  op(densify(w))
LogicalResult densifyOperands(Operation *op, Rewriter &rewriter) {
  auto isSparse = [&](unsigned operand) { return OpFacts(op).isSparse(operand); };
  if (!infoOf(op) || isa<DensifyOp>(op) || llvm::none_of(llvm::seq(op->getNumOperands()), isSparse))
    return rewriter.decline("no operand is sparse");
  Values operands(op->getOperands());
  for (unsigned i : llvm::make_filter_range(llvm::seq(op->getNumOperands()), isSparse))
    operands[i] = isQuantized(operands[i])
                      ? rewriter.constant(densified(operands[i].getDefiningOp<StoredOp>()),
                                          elementTypeOf(operands[i]))
                      : rewriter.op<DensifyOp>(operands[i]);
  return rewriter.replaceWith(rewriter.recreate(op, operands));
}

// layer(x, int4 w)  ->  layer(x, the same numbers as int8)
LogicalResult unpackWeights(Operation *op, Rewriter &rewriter) {
  const Tensor *weights = hasWeights(op) ? constantOf(op->getOperand(1)) : nullptr;
  if (!weights || (weights->dtype() != DType::Int4 && weights->dtype() != DType::Int2))
    return rewriter.decline("no layer with packed weights");
  std::optional<ChannelScales> own = channelScalesOf(op->getOperand(1).getType());
  if (!own)
    return rewriter.decline("the weights have no scales, or are in blocks");
  Type bytes =
      quantizedType(rewriter.context(), DType::Int8, own->scales, own->zeroPoints, own->axis);
  Value unpacked = rewriter.constant(weights->convertedTo(DType::Int8), bytes);
  return rewriter.replaceWith(rewriter.recreate(op, operandsWith(op, 1, unpacked)));
}

// layer(float x, quantised w)  ->  layer(x, dequantize(w))
LogicalResult dequantizeWeights(Operation *op, Rewriter &rewriter) {
  if (!hasWeights(op) || !givesFloat32(op) || !isQuantized(op->getOperand(1)))
    return rewriter.decline("no layer that mixes floats and quantised weights");
  // These kernels read uint8 weights as int8, and ignore a zero point.
  if (std::optional<ChannelScales> own = channelScalesOf(op->getOperand(1).getType());
      own && (isUnsigned(dtypeOf(op->getOperand(1))) || !own->isSymmetric()))
    return rewriter.decline("the weights are not symmetric");
  Value reals = dequantized(rewriter, op->getOperand(1));
  return rewriter.replaceWith(rewriter.recreate(op, operandsWith(op, 1, reals)));
}

// layer(int16 x, w, b) [quantized_bias_type]  ->  layer(x, w, int64 b)
LogicalResult widenBias(Operation *op, Rewriter &rewriter) {
  if (!isLayer(op) || isa<DepthwiseConv2DOp>(op) || dtypeOf(op->getResult(0)) != DType::Int16 ||
      intOption(op, "quantized_bias_type") == 0)
    return rewriter.decline("no 16-bit layer that declares its bias");
  Values operands(op->getOperands());
  if (!isAbsent(operands.back()) && dtypeOf(operands.back()) != DType::Int64) {
    const Tensor *bias = constantOf(operands.back());
    if (!bias)
      return rewriter.decline("the bias is computed");
    // The kernels take the bias to be on the grid of the products, whatever its type says.
    operands.back() = rewriter.constant(bias->convertedTo(DType::Int64));
  }
  return rewriter.replaceWith(rewriter.recreate(op, operands, {{"quantized_bias_type", 0}}));
}

// op(quantised x)  ->  quantize(op(dequantize(x)))
LogicalResult computeInFloat(Operation *op, Rewriter &rewriter) {
  auto isReal = [](Value value) { return !isAbsent(value) && isQuantized(value); };
  if (!infoOf(op) || !mlir::isMemoryEffectFree(op) || isa<DequantizeOp>(op) ||
      llvm::none_of(op->getOperands(), isReal) || givesFloat32(op))
    return rewriter.decline("no stateless op on quantised activations");
  if (rejectedType(op) && !infoOf(op)->copies && !isa<DivOp>(op))
    return rewriter.decline("a kernel would take the stored integers for the numbers");
  Values results;
  for (Value operand : op->getOperands())
    results.push_back(dequantized(rewriter, operand));
  if (!isa<QuantizeOp>(op)) {
    SmallVector<Type> types;
    for (Value result : op->getResults())
      types.push_back(isReal(result) ? rewriter.type(DType::Float32) : Type());
    results = rewriter.recreate(op, results, {}, types);
  }
  for (auto [value, original] : llvm::zip(results, op->getResults()))
    if (isReal(original))
      value = rewriter.typedOp<QuantizeOp>(elementTypeOf(original), value);
  return rewriter.replaceWith(results);
}

// op(x, int64 constant)  ->  op(x, int32 constant)
// Holds for axes, sizes and indices that fit.
LogicalResult narrowParameters(Operation *op, Rewriter &rewriter) {
  if (!isa<GatherOp, GatherNdOp, PadOp, PadV2Op, MirrorPadOp, TileOp, ExpandDimsOp, ArgMaxOp,
           ArgMinOp>(op) ||
      dtypeOf(op->getOperand(1)) == DType::Int32)
    return rewriter.decline("no op with indices of another type");
  std::optional<Ints> numbers = constantInts(op->getOperand(1));
  if (!numbers || !llvm::all_of(*numbers, [](int64_t n) { return std::in_range<int32_t>(n); }))
    return rewriter.decline("they are computed, or do not fit");
  Value narrow = rewriter.constant(constantOf(op->getOperand(1))->convertedTo(DType::Int32));
  return rewriter.replaceWith(rewriter.recreate(op, operandsWith(op, 1, narrow)));
}

const Rewrite storedResults(group::weights, "store-result", storeResult, 4);
const Rewrite densifiedOperands(group::weights, "densify-operands", densifyOperands, 3);
const Rewrite unpackedWeights(group::weights, "unpack-weights", unpackWeights, 3);
const Rewrite widenedBiases(group::weights, "widen-bias", widenBias, 3);
const Rewrite dequantizedWeights(group::weights, "dequantize-weights", dequantizeWeights, 2);
const Rewrite floatOps(group::floats, "compute-in-float", computeInFloat);
const Rewrite narrowedParameters(group::forms, "narrow-parameters", narrowParameters, 5);

} // namespace
} // namespace graphkiln::runtime
