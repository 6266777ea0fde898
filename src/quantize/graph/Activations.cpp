#include "quantize/graph/Activations.h"

#include "runtime/faults/IntegerKernels.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

bool isActivationGrid(const std::optional<Grid> &grid) {
  return grid && grid->isPerTensor() &&
         llvm::is_contained({DType::Int8, DType::UInt8, DType::Int16}, grid->storage);
}

} // namespace

/// Looks through a dequantisation that the model came with.
Value Activations::source(Value value) const {
  Value copy = mapping.lookup(value);
  return isActivationGrid(Grid::of(undequantized(copy))) ? undequantized(copy) : copy;
}

std::optional<Grid> Activations::gridOf(Value value) const { return Grid::of(source(value)); }

Grid Activations::naturalGrid(Value value, DType storage) const {
  std::optional<Grid> own = gridOf(value);
  if (own && bitWidth(own->storage) == bitWidth(storage))
    return own->storedAs(storage);
  return Grid::covering(ranges.chosen(value, storage), storage);
}

Grid Activations::resultGrid(Value value, DType storage, double leastScale) const {
  // A range that the model was trained with is kept.
  if (value.hasOneUse() && isa<QuantizeOp>(*value.user_begin())) {
    std::optional<Grid> trained = Grid::of(value.user_begin()->getResult(0));
    if (isActivationGrid(trained) && bitWidth(trained->storage) == bitWidth(storage) &&
        trained->scale() >= leastScale && (storage != DType::Int16 || trained->isSymmetric()))
      return trained->storedAs(storage);
  }
  return Grid::covering(ranges.chosen(value, storage), storage, leastScale);
}

Value Activations::convert(Value value, const std::optional<Grid> &grid) {
  Value copy = mapping.lookup(value);
  if (!isFloat32(value) || (!grid && !isQuantized(copy)))
    return copy;
  if (grid && gridOf(value) == grid)
    return source(value);
  std::pair<Value, Type> key{value, grid ? grid->type(b.context()) : Type()};
  if (!conversions.contains(key)) {
    Location user = b.currentLocation();
    b.setLocation(value.getLoc());
    Value converted = grid ? requantize(value, *grid) : b.op<DequantizeOp>(copy);
    b.setLocation(user);
    conversions[key] = converted;
  }
  return conversions[key];
}

Value Activations::requantize(Value value, const Grid &grid) {
  Type type = grid.type(b.context());
  if (const Tensor *constant = constantOf(value))
    return b.constant(storedValues(*constant, type), type);
  Value input = source(value);
  // No kernel goes straight from int16 to uint8.
  if (dtypeOf(input) == DType::Int16 && grid.storage == DType::UInt8)
    input = convert(value, grid.storedAs(DType::Int8));
  // Only Micro and the latest runtimes widen 8 bits to 16 in one step.
  if (isQuantized(input) && bitWidth(dtypeOf(input)) == 8 && grid.storage == DType::Int16 &&
      !options.forMicro() && !options.integerOnly)
    input = convert(value, std::nullopt);
  Range seen = ranges.observed(value);
  if (!isQuantized(input) && seen.low < -runtime::mostSteps * grid.scale())
    input = b.maximum(input, grid.reach().low);
  if (!isQuantized(input) && seen.high > runtime::mostSteps * grid.scale())
    input = b.minimum(input, grid.reach().high);
  return b.typedOp<QuantizeOp>(type, input);
}

void Activations::place(Value value, const std::optional<Grid> &grid) {
  if (grid)
    mapping.lookup(value).setType(tensorType(shapeOf(value), grid->type(b.context())));
}

} // namespace graphkiln::quantize
