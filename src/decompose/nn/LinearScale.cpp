#include "decompose/nn/LinearScale.h"

#include "decompose/ComputeType.h"
#include "decompose/array/Axes.h"
#include "decompose/nn/Quantized.h"

namespace graphkiln::nn {
namespace {

using namespace lite;
using mlir::quant::UniformQuantizedType;

/// The `lite` type that says what `linear` does, or null if the runtime has none.
Type typeForScale(Value tensor, const LinearScale &linear, DType storage) {
  Dim count = shapeOf(linear.scale).elementCount();
  // Only weights have a scale for each channel.
  if (linear.blockSize != 0 || !isInteger(storage) || (count != 1 && !constantOf(tensor)))
    return {};
  int64_t axis = count == 1 ? 0 : normalizeAxis(linear.axis, rankOf(tensor));
  Type type = runtimeQuantizedType(storage, linear.scale, linear.zeroPoint, axis);
  require(!type || count == 1 || shapeOf(tensor)[axis] == count, "scales of shape ",
          shapeOf(linear.scale), " do not fit axis ", axis, " of shape ", shapeOf(tensor));
  return type;
}

/// A scale or zero point as float32, in a shape that broadcasts to `tensor`.
Value spreadOver(Builder &b, Value parameter, Value tensor, const LinearScale &linear) {
  parameter = b.cast(parameter, DType::Float32);
  if (shapeOf(parameter).elementCount() == 1)
    return b.reshape(parameter, {});
  int64_t axis = normalizeAxis(linear.axis, rankOf(tensor));
  if (linear.blockSize > 0) {
    Value blocks = b.floorDiv(b.range(b.dim(tensor, axis)), linear.blockSize);
    return b.gather(parameter, blocks, axis);
  }
  require(rankOf(parameter) == 1, "a scale of shape ", shapeOf(parameter), " needs a block size");
  return array::withUnitAxes(b, parameter, 0, rankOf(tensor) - 1 - axis);
}

/// An input of the model that nothing has read yet, so that its type can still change.
bool isFreshInput(Builder &b, Value value) {
  mlir::Block *block = b.opBuilder().getInsertionBlock();
  return isa<mlir::BlockArgument>(value) && value.use_empty() && value.getParentBlock() == block &&
         cast<FuncOp>(block->getParentOp()).isPublic();
}

Value roundedAndSaturated(Builder &b, Value real, const LinearScale &linear, DType storage) {
  Value steps =
      b.op<RoundOp>(b.div(b.cast(real, DType::Float32), spreadOver(b, linear.scale, real, linear)));
  if (linear.zeroPoint)
    steps = b.add(steps, spreadOver(b, linear.zeroPoint, real, linear));
  require(isInteger(storage) && bitWidth(storage) <= 16, "nothing can be quantised to ", storage);
  return b.cast(b.minimum(b.maximum(steps, lowestOf(storage)), highestOf(storage)),
                computeType(storage));
}

} // namespace

Value storedIntegers(Builder &b, Value value) {
  if (!isa<mlir::TensorType>(value.getType()) || dtypeOf(value) == DType::Float64)
    return value;
  DType whole = computeType(dtypeOf(value));
  if (!isQuantized(value) && whole == dtypeOf(value))
    return value;
  if (const Tensor *tensor = constantOf(value))
    return b.constant(whole == tensor->dtype() ? *tensor : tensor->convertedTo(whole));
  auto type = dyn_cast<UniformQuantizedType>(elementTypeOf(value));
  if (!type)
    unsupported("4-bit integers are supported only as weights");
  Value steps = b.op<RoundOp>(b.div(b.op<DequantizeOp>(value), type.getScale()));
  return b.cast(b.add(steps, type.getZeroPoint()), whole);
}

Value quantizeLinear(Builder &b, Value real, const LinearScale &linear, DType storage) {
  // A constant is rounded here, where ties go to even as in the source.
  Type type = constantOf(real) ? Type() : typeForScale(real, linear, storage);
  return type ? b.typedOp<QuantizeOp>(type, b.cast(real, DType::Float32))
              : roundedAndSaturated(b, real, linear, storage);
}

Value dequantizeLinear(Builder &b, Value stored, const LinearScale &linear) {
  require(isa<mlir::TensorType>(stored.getType()) && isInteger(dtypeOf(stored)),
          "only integers can be dequantised");
  Type type = typeForScale(stored, linear, computeType(dtypeOf(stored)));
  if (type) {
    if (constantOf(stored))
      return b.op<DequantizeOp>(b.constant(*constantOf(storedIntegers(b, stored)), type));
    if (isFreshInput(b, stored) && !isQuantized(stored))
      stored.setType(tensorType(shapeOf(stored), type));
    if (elementTypeOf(stored) == type)
      return b.op<DequantizeOp>(stored);
  }
  Value steps = b.cast(storedIntegers(b, stored), DType::Float32);
  if (linear.zeroPoint && splatOf(linear.zeroPoint) != 0.0)
    steps = b.sub(steps, spreadOver(b, linear.zeroPoint, stored, linear));
  Value real = b.mul(steps, spreadOver(b, linear.scale, stored, linear));
  // No op gives plain integers a scale, but this lets those that follow be integer ops.
  return type ? b.op<DequantizeOp>(b.typedOp<QuantizeOp>(type, real)) : real;
}

} // namespace graphkiln::nn
