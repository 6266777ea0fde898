// The ops that PT2E leaves in a quantised model, and the fake ones of training.

#include "decompose/nn/LinearScale.h"
#include "decompose/packed/BlockWeights.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

nn::LinearScale linearScaleOf(const Node &node) {
  Value scale = node.input(1, DType::Float32);
  bool hasZero = node.at(2).kind != Argument::None;
  return {scale, hasZero ? node.input(2, DType::Int32) : Value(), node.integer("axis", 0)};
}

Value quantized(const Node &node, Builder &b, DType storage) {
  nn::LinearScale linear = linearScaleOf(node);
  Value x = node.input(0, DType::Float32);
  int64_t low = node.integer("quant_min");
  int64_t high = node.integer("quant_max");
  // A type has no room for a narrower range, so the real numbers are kept within it.
  auto limit = [&](int64_t stored) {
    Value steps = linear.zeroPoint ? b.sub(stored, toFloat(b, linear.zeroPoint))
                                   : b.scalarLike(x, static_cast<double>(stored));
    Value real = b.mul(steps, linear.scale);
    return rankOf(real) == 0 || shapeOf(real).elementCount() == 1
               ? b.reshape(real, {})
               : array::withUnitAxes(b, real, 0,
                                     rankOf(x) - 1 - normalizeAxis(linear.axis, rankOf(x)));
  };
  require(isInteger(storage), "nothing can be quantised to ", storage);
  if (low > lowestOf(storage))
    x = b.maximum(x, limit(low));
  if (high < highestOf(storage))
    x = b.minimum(x, limit(high));
  return nn::quantizeLinear(b, x, linear, storage);
}

Values quantize(const Node &node, Builder &b) { return {quantized(node, b, node.type())}; }

/// The first operand of the nearest `Op` on the way back through first operands, or null.
template <typename Op> Value operandOfNearest(Value x) {
  constexpr int longestChain = 10;
  for (int step = 0; step < longestChain; ++step) {
    Operation *op = x.getDefiningOp();
    if (!op || op->getNumOperands() == 0)
      break;
    x = op->getOperand(0);
    if (isa<Op>(op))
      return x;
  }
  return {};
}

/// The floats that were rounded to 8 bits by a scale from their own range, or null.
Value dynamicallyRounded(const Node &node, Value scale) {
  Value stored = node.raw(0);
  Value steps = bitWidth(dtypeOf(stored)) == 8 ? operandOfNearest<RoundOp>(stored) : Value();
  Operation *division = steps ? steps.getDefiningOp<DivOp>() : nullptr;
  if (!division || constantOf(scale) || stored.getLoc() != steps.getLoc())
    return {};
  Value real = division->getOperand(0);
  bool hasSameScale = division->getOperand(1) == scale ||
                      operandOfNearest<ReshapeOp>(division->getOperand(1)) == scale;
  bool isChosen = StringRef(sourceName(scale.getLoc())).contains("choose_qparams");
  return hasSameScale && isChosen && operandOfNearest<ReduceMaxOp>(scale) == real ? real : Value();
}

Values dequantize(const Node &node, Builder &b) {
  node.ignoreAttrs({"quant_min", "quant_max", "out_dtype"});
  nn::LinearScale linear = linearScaleOf(node);
  // A hybrid kernel rounds its input in that way itself.
  if (Value real = dynamicallyRounded(node, linear.scale)) {
    b.module()->setAttr(packed::dynamicRangesAttr, mlir::UnitAttr::get(b.context()));
    return {real};
  }
  return {nn::dequantizeLinear(b, node.raw(0), linear)};
}

Values fakeQuantize(const Node &node, Builder &b) {
  Ints range{node.integer("quant_min"), node.integer("quant_max")};
  for (DType storage : {DType::Int8, DType::UInt8, DType::Int16, DType::UInt16})
    if (range[0] >= lowestOf(storage) && range[1] <= highestOf(storage))
      return {nn::dequantizeLinear(b, quantized(node, b, storage), linearScaleOf(node))};
  unsupported("the range ", range, " is wider than 16 bits");
}

/// The scale and zero point of dynamic quantisation, for a range that is widened to hold 0.
Values chooseScale(const Node &node, Builder &b) {
  Value x = node.self();
  auto low = static_cast<double>(node.integer(node.at(1).key));
  auto high = static_cast<double>(node.integer(node.at(2).key));
  Ints axes = sequence(0, rankOf(x));
  Value least = b.minimum(b.reduce<ReduceMinOp>(x, axes), 0);
  Value most = b.maximum(b.reduce<ReduceMaxOp>(x, axes), 0);
  Value scale = b.maximum(b.div(b.sub(most, least), high - low), node.number("eps"));
  return {scale, nn::clamp(b, b.sub(low, b.op<RoundOp>(b.div(least, scale))), low, high)};
}

const Lowerings quantizationLowerings = {
    {"quantized_decomposed.quantize_per_tensor quantized_decomposed.quantize_per_channel",
     quantize},
    {"quantized_decomposed.dequantize_per_tensor quantized_decomposed.dequantize_per_channel",
     dequantize},
    {"quantized_decomposed.choose_qparams", chooseScale},
    {"fake_quantize_per_tensor_affine fake_quantize_per_channel_affine "
     "fake_quantize_per_tensor_affine_cachemask fake_quantize_per_channel_affine_cachemask",
     fakeQuantize},
};

} // namespace
} // namespace graphkiln::torch
