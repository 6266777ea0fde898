// `--quantized-input`: a float input that takes integers of a scale that the user knows.

#include "builder/Builder.h"
#include "driver/Conversion.h"
#include "lite/Functions.h"
#include "quantize/Grid.h"

namespace graphkiln {
namespace {

struct QuantizedInput {
  std::string name;
  DType storage = DType::UInt8;
  double scale = 1;
  int64_t zeroPoint = 0;
};

QuantizedInput parseQuantizedInput(StringRef given) {
  auto [name, rest] = given.rsplit('=');
  SmallVector<StringRef> parts;
  rest.split(parts, ',');
  QuantizedInput input{name.str()};
  if (parts.size() != 3 || !llvm::is_contained({"int8", "uint8", "int16"}, parts[0]) ||
      parts[1].getAsDouble(input.scale) || parts[2].getAsInteger(10, input.zeroPoint))
    usageError("--quantized-input takes NAME=TYPE,SCALE,ZERO_POINT, such as image=uint8,0.5,128; ",
               "not ", quote(given));
  input.storage = *dtypeNamed(parts[0]);
  // The file holds a float, and the evaluator must use the same number.
  input.scale = static_cast<float>(input.scale);
  if (!std::isnormal(static_cast<float>(input.scale)) || input.scale < 0)
    usageError("the scale of ", quote(name), " must be above 0");
  bool isSymmetric = input.storage == DType::Int16;
  if (isSymmetric
          ? input.zeroPoint != 0
          : input.zeroPoint < lowestOf(input.storage) || input.zeroPoint > highestOf(input.storage))
    usageError(input.storage, " cannot have the zero point ", input.zeroPoint);
  return input;
}

void takeIntegers(FuncOp function, unsigned index, const QuantizedInput &input) {
  mlir::BlockArgument argument = function.getArgument(index);
  require(quantize::isFloat32(argument), "--quantized-input needs a float32 input, and ",
          quote(input.name), " is ", lite::dtypeOf(argument));
  Type quantized = quantize::Grid::uniform(input.storage, input.scale, input.zeroPoint)
                       .type(function.getContext());
  argument.setType(lite::tensorType(lite::shapeOf(argument), quantized));
  auto inserter = mlir::OpBuilder::atBlockBegin(argument.getOwner());
  Value dequantized = Builder(inserter, argument.getLoc()).op<lite::DequantizeOp>(argument);
  argument.replaceAllUsesExcept(dequantized, dequantized.getDefiningOp());
  lite::refreshFunctionType(function);
}

class InputStage final : public Stage {
public:
  explicit InputStage(const Settings &settings)
      : inputs(llvm::map_to_vector(settings.all("quantized-input"), parseQuantizedInput)) {}

  void afterImport(Conversion &conversion) override {
    for (const QuantizedInput &input : inputs) {
      std::vector<std::string> names;
      for (FuncOp function : lite::entryFunctions(*conversion.module)) {
        for (unsigned i = 0; i < function.getNumArguments(); ++i)
          if (names.emplace_back(lite::inputName(function, i)) == input.name)
            takeIntegers(function, i, input);
      }
      require(llvm::is_contained(names, input.name), "there is no input ", quote(input.name),
              "; the model has ", quoteList(names));
    }
  }

private:
  SmallVector<QuantizedInput> inputs;
};

const StageDefinition inputStage(
    StageDefinition::Position::Inputs,
    {"Inputs",
     {{"quantized-input", FlagKind::Text, "NAME=TYPE,SCALE,ZERO",
       "A float input takes integers q, which stand for SCALE * (q - ZERO); repeatable", true}}},
    [](const Settings &settings) -> std::unique_ptr<Stage> {
      return std::make_unique<InputStage>(settings);
    });

} // namespace
} // namespace graphkiln
