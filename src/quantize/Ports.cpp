#include "builder/Builder.h"
#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "quantize/Steps.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

bool needsRetyping(Value port, DType wanted) {
  return (isFloat32(port) || isQuantized(port)) && dtypeOf(port) != wanted;
}

/// The same real numbers in `storage`.
Type portType(Value port, const std::optional<Grid> &grid, DType storage, StringRef name) {
  if (storage == DType::Float32)
    return elementTypeFor(port.getContext(), storage);
  if (!grid || !grid->isPerTensor())
    unsupported(quote(name), " cannot be ", storage, ", as the model has no range for it\n",
                "add --quantize int8 and --calibration");
  if (bitWidth(grid->storage) != bitWidth(storage))
    unsupported(quote(name), " cannot be ", storage, ", as the model has it in ", grid->storage);
  return grid->storedAs(storage).type(port.getContext());
}

Value convertedTo(Builder &b, Value value, Type type) {
  if (elementTypeOf(value) == type)
    return value;
  return type.isF32() ? b.op<DequantizeOp>(value) : b.typedOp<QuantizeOp>(type, value);
}

/// The grid that every op which reads the elements of a float input first rounds them to.
std::optional<Grid> trainedInputGrid(Value input) {
  std::optional<Grid> grid;
  for (Operation *user : input.getUsers()) {
    if (isa<ShapeOp>(user))
      continue;
    if (!isa<QuantizeOp>(user) || (grid && grid != Grid::of(user->getResult(0))))
      return std::nullopt;
    grid = Grid::of(user->getResult(0));
  }
  return grid;
}

void retypeInput(FuncOp function, mlir::BlockArgument input, DType storage) {
  auto inserter = mlir::OpBuilder::atBlockBegin(input.getOwner());
  Builder b(inserter, input.getLoc());
  Type before = elementTypeOf(input);
  Type after = portType(input, before.isF32() ? trainedInputGrid(input) : Grid::of(input), storage,
                        inputName(function, input.getArgNumber()));
  auto uses = llvm::to_vector(llvm::make_pointer_range(input.getUses()));
  input.setType(tensorType(shapeOf(input), after));
  if (before.isF32()) {
    for (mlir::OpOperand *use : uses)
      if (auto rounding = dyn_cast<QuantizeOp>(use->getOwner()))
        rounding.replaceAllUsesWith(convertedTo(b, input, elementTypeOf(rounding)));
    return;
  }
  Value asBefore = convertedTo(b, input, before);
  for (mlir::OpOperand *use : uses)
    use->set(asBefore);
}

void retypeOutput(FuncOp function, mlir::OpOperand &output, DType storage) {
  mlir::OpBuilder inserter(output.getOwner());
  Builder b(inserter, output.get().getLoc());
  Value value = undequantized(output.get());
  output.set(convertedTo(
      b, value,
      portType(value, Grid::of(value), storage, outputName(function, output.getOperandNumber()))));
}

void takeIntegers(FuncOp function, unsigned index, const QuantizedInput &input) {
  mlir::BlockArgument argument = function.getArgument(index);
  require(isFloat32(argument), "--quantized-input needs a float32 input, and ", quote(input.name),
          " is ", dtypeOf(argument));
  Type quantized =
      Grid::uniform(input.storage, input.scale, input.zeroPoint).type(function.getContext());
  argument.setType(tensorType(shapeOf(argument), quantized));
  auto inserter = mlir::OpBuilder::atBlockBegin(argument.getOwner());
  Value dequantized = Builder(inserter, argument.getLoc()).op<DequantizeOp>(argument);
  argument.replaceAllUsesExcept(dequantized, dequantized.getDefiningOp());
  refreshFunctionType(function);
}

} // namespace

void setPortTypes(ModuleOp module, const PortTypes &types) {
  for (FuncOp function : entryFunctions(module)) {
    for (mlir::BlockArgument input : function.getArguments())
      if (types.input && needsRetyping(input, *types.input))
        retypeInput(function, input, *types.input);
    for (mlir::OpOperand &output : function.front().back().getOpOperands())
      if (types.output && needsRetyping(output.get(), *types.output))
        retypeOutput(function, output, *types.output);
    refreshFunctionType(function);
  }
}

void quantizeInputs(ModuleOp module, ArrayRef<QuantizedInput> inputs) {
  for (const QuantizedInput &input : inputs) {
    std::vector<std::string> names;
    for (FuncOp function : entryFunctions(module))
      for (unsigned i = 0; i < function.getNumArguments(); ++i)
        if (names.emplace_back(inputName(function, i)) == input.name)
          takeIntegers(function, i, input);
    require(llvm::is_contained(names, input.name), "there is no input ", quote(input.name),
            "; the model has ", quoteList(names));
  }
}

} // namespace graphkiln::quantize
