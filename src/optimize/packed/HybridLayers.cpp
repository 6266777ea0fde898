#include "optimize/packed/HybridLayers.h"

#include "decompose/array/Axes.h"
#include "decompose/packed/BlockWeights.h"
#include "lite/Functions.h"
#include "lite/QuantizedTypes.h"
#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// Weights without a zero point, and what that leaves to add to each block of each row.
struct Centred {
  Tensor integers;
  Type type;
  /// [rows, blocks]
  Tensor offsets;
};

/// The constant behind the filter of a float layer, or null.
Value storedFilter(Operation *op) {
  auto dequantize = op->getOperand(1).getDefiningOp<DequantizeOp>();
  bool isStored = dequantize && constantOf(dequantize.getInput()) &&
                  isQuantized(dequantize.getInput()) && isFloat32(op->getOperand(0));
  return isStored ? dequantize.getInput() : Value();
}

std::optional<Centred> centreChannels(Value stored) {
  const Tensor &weights = *constantOf(stored);
  std::optional<ChannelScales> own = channelScalesOf(stored.getType());
  if (!own || own->axis > 0 || bitWidth(weights.dtype()) != 8 || weights.size() == 0)
    return std::nullopt;
  int middle = isUnsigned(weights.dtype()) ? 128 : 0;
  Tensor integers = Tensor::allocate(DType::Int8, weights.shape());
  // On ARM, two products of -128 and -128 overflow, so that weight moves by a step.
  llvm::transform(weights.values<uint8_t>(), integers.mutableValues<int8_t>().begin(),
                  [&](uint8_t bits) {
                    return std::max<int8_t>(static_cast<int8_t>(bits ^ middle), -INT8_MAX);
                  });
  int64_t rows = weights.dim(0);
  // Only with a scale for each channel does XNNPACK take a convolution.
  if (weights.rank() > 2) {
    own->scales.resize(rows, double{own->scales.front()});
    own->zeroPoints.resize(rows, int64_t{own->zeroPoints.front()});
  }
  std::vector<double> offsets;
  for (auto [scale, point] : llvm::zip_equal(own->scales, own->zeroPoints))
    offsets.push_back(scale * static_cast<double>(middle - point));
  return Centred{integers,
                 quantizedType(stored.getContext(), {DType::Int8, -INT8_MAX, INT8_MAX}, own->scales,
                               Ints(own->scales.size(), 0)),
                 Tensor::fromDoubles(DType::Float32, {rows, 1}, offsets)};
}

std::optional<Centred> centreBlocks(Value stored) {
  auto type = dyn_cast<mlir::quant::UniformQuantizedSubChannelType>(elementTypeOf(stored));
  if (!type || dtypeOf(stored) != DType::Int4)
    return std::nullopt;
  std::vector<float> scales, offsets;
  for (auto [scale, point] : llvm::zip(type.getScales().getValues<float>(),
                                       type.getZeroPoints().getValues<llvm::APInt>())) {
    scales.push_back(scale);
    offsets.push_back(-scale * static_cast<float>(point.getSExtValue()));
  }
  ArrayRef<int64_t> shape = type.getScales().getType().getShape();
  return Centred{*constantOf(stored),
                 blockwiseType(stored.getContext(), DType::Int4, Tensor::from<float>(shape, scales),
                               0, type.getBlockSizes().back()),
                 Tensor::from<float>(shape, offsets)};
}

// dense(x, dequantize(w))  ->  dense(x, w without its zero points) + dense(sums of x, offsets)
// Holds for int8 or uint8 with a scale for each row or one for all, and for int4 in blocks. The
// sums are over each block, and need the rows of x to be its last axis.
LogicalResult makeDenseHybrid(FullyConnectedOp op, Rewriter &r) {
  Value stored = storedFilter(op);
  std::optional<Centred> centred = stored ? centreChannels(stored) : std::nullopt;
  if (stored && !centred)
    centred = centreBlocks(stored);
  if (!centred)
    return r.decline("no float layer with weights that a hybrid kernel takes");
  Value x = op->getOperand(0);
  int64_t length = centred->integers.dim(1), blocks = centred->offsets.dim(1);
  bool hasOffsets = centred->offsets.splatValue() != 0.0;
  if (hasOffsets && (!shapeOf(x).hasRank() || shapeOf(x)[-1] != length))
    return r.decline("it flattens its input");
  Values operands = operandsWith(op, 1, r.constant(centred->integers, centred->type));
  Option roundsUnevenly("asymmetric_quantize_inputs", true);
  if (!hasOffsets)
    return r.replaceWith(r.recreate(op, operands, roundsUnevenly));

  Value product = r.recreate(op, operands, {roundsUnevenly, {"activation", Activation::None}})[0];
  int64_t last = rankOf(x) - 1;
  Value split = r.reshapeTo(x, r.vector({array::sizesOf(r, x, 0, last), blocks, length / blocks}));
  Value sums = blocks == 1 ? r.reduce<SumOp>(x, {last}, true) : r.reduce<SumOp>(split, {last + 1});
  Value rest = r.op<FullyConnectedOp>({sums, r.constant(centred->offsets)},
                                      {{"keep_num_dims", op.getKeepNumDims()}});
  return r.replaceWith(r.op<AddOp>({product, rest}, {{"activation", op.getActivation()}}));
}

// conv(x, dequantize(w))  ->  conv(x, w)
// Holds for one group, and 8-bit weights whose zero points are the middle of their type.
LogicalResult makeConvHybrid(Conv2DOp op, Rewriter &r) {
  Value stored = storedFilter(op);
  std::optional<Centred> centred = stored ? centreChannels(stored) : std::nullopt;
  if (!centred || centred->offsets.splatValue() != 0.0)
    return r.decline("no float convolution with symmetric weights");
  Shape input = shapeOf(op->getOperand(0));
  if (!input.hasRank() || input[3] != centred->integers.dim(3) || centred->integers.dim(0) == 1)
    return r.decline("it has groups, or one channel");
  return r.replaceWith(
      r.recreate(op, operandsWith(op, 1, r.constant(centred->integers, centred->type))));
}

const Rewrite hybridDenseRule("dynamic-ranges", "make-hybrid", makeDenseHybrid);
const Rewrite hybridConvRule("dynamic-ranges", "make-hybrid", makeConvHybrid);

} // namespace
} // namespace graphkiln::optimizer

bool graphkiln::hasDynamicRanges(ModuleOp module) {
  return module->hasAttr(packed::dynamicRangesAttr);
}

void graphkiln::makeLayersHybrid(ModuleOp module) {
  if (hasDynamicRanges(module))
    applyRewrites(module, {"dynamic-ranges"});
}
