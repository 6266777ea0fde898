#include "quantize/QuantizedInputs.h"

#include "builder/Builder.h"
#include "lite/Functions.h"
#include "quantize/Grid.h"

namespace graphkiln::quantize {
namespace {

void takeIntegers(FuncOp function, unsigned index, const QuantizedInput &input) {
  mlir::BlockArgument argument = function.getArgument(index);
  require(isFloat32(argument), "--quantized-input needs a float32 input, and ", quote(input.name),
          " is ", lite::dtypeOf(argument));
  Type quantized =
      Grid::uniform(input.storage, input.scale, input.zeroPoint).type(function.getContext());
  argument.setType(lite::tensorType(lite::shapeOf(argument), quantized));
  auto inserter = mlir::OpBuilder::atBlockBegin(argument.getOwner());
  Value dequantized = Builder(inserter, argument.getLoc()).op<lite::DequantizeOp>(argument);
  argument.replaceAllUsesExcept(dequantized, dequantized.getDefiningOp());
  lite::refreshFunctionType(function);
}

} // namespace

void quantizeInputs(ModuleOp module, ArrayRef<QuantizedInput> inputs) {
  for (const QuantizedInput &input : inputs) {
    std::vector<std::string> names;
    for (FuncOp function : lite::entryFunctions(module))
      for (unsigned i = 0; i < function.getNumArguments(); ++i)
        if (names.emplace_back(lite::inputName(function, i)) == input.name)
          takeIntegers(function, i, input);
    require(llvm::is_contained(names, input.name), "there is no input ", quote(input.name),
            "; the model has ", quoteList(names));
  }
}

} // namespace graphkiln::quantize
