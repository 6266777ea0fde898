#pragma once

// Questions about ops and modules that several stages ask.

#include "lite/Values.h"

namespace graphkiln::lite {

inline bool isFloat32(Value value) { return !isAbsent(value) && elementTypeOf(value).isF32(); }

/// A convolution or a dense op that has an integer form.
inline bool isLayer(Operation *op) {
  return infoOf(op) && infoOf(op)->quantRule == QuantRule::Weighted;
}

/// What a DEQUANTIZE makes `value` of, or else `value` itself.
inline Value undequantized(Value value) {
  auto dequantize = value.getDefiningOp<DequantizeOp>();
  return dequantize ? dequantize.getInput() : value;
}

/// `op`'s operands, with `replacement` in the place of the one at `index`.
inline Values operandsWith(Operation *op, unsigned index, Value replacement) {
  Values operands(op->getOperands());
  operands[index] = replacement;
  return operands;
}

inline bool anyOp(ModuleOp module, function_ref<bool(Operation *)> holds) {
  auto visit = [&](Operation *op) { return mlir::WalkResult(mlir::failure(holds(op))); };
  return module.walk(visit).wasInterrupted();
}

inline SmallVector<Operation *> opsWhere(ModuleOp module, function_ref<bool(Operation *)> holds) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (holds(op))
      ops.push_back(op);
  });
  return ops;
}

/// Those of a tensor that is quantised as a whole, with an axis of -1, or by channel.
struct ChannelScales {
  SmallVector<double, 1> scales;
  SmallVector<int64_t, 1> zeroPoints;
  int64_t axis = -1;

  bool isSymmetric() const { return llvm::all_of(zeroPoints, std::logical_not()); }
};

/// Of a tensor type or an element type. Nothing for floats and for blockwise scales.
inline std::optional<ChannelScales> channelScalesOf(Type type) {
  type = elementTypeOf(type);
  if (auto whole = dyn_cast<mlir::quant::UniformQuantizedType>(type))
    return ChannelScales{{whole.getScale()}, {whole.getZeroPoint()}};
  if (auto channels = dyn_cast<mlir::quant::UniformQuantizedPerAxisType>(type))
    return ChannelScales{llvm::to_vector<1>(channels.getScales()),
                         llvm::to_vector<1>(channels.getZeroPoints()),
                         channels.getQuantizedDimension()};
  return std::nullopt;
}

} // namespace graphkiln::lite
