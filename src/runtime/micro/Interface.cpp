#include "lite/Functions.h"
#include "lite/Values.h"
#include "optimize/Passes.h"
#include "runtime/Work.h"
#include "runtime/micro/Micro.h"

namespace graphkiln::runtime {
using namespace lite;

void fixInterface(ModuleOp module) {
  SmallVector<FuncOp> entries = entryFunctions(module);
  if (entries.size() != 1)
    unsupported(
        "Micro runs one signature, and the model has ",
        quoteList(llvm::map_to_vector(entries, [](FuncOp f) { return signatureOf(f).str(); })),
        "\nchoose one with --signature");
  for (auto [index, input] : llvm::enumerate(entries.front().getArguments())) {
    if (dtypeOf(input) == DType::String)
      unsupported("Micro has no strings, and the input ", quote(inputName(entries.front(), index)),
                  " holds some");
    Shape shape = shapeOf(input);
    if (shape.isStatic())
      continue;
    if (!shape.hasRank() || shape.rank() < 2 ||
        !Shape(ArrayRef(shape.dims()).drop_front()).isStatic())
      unsupported("Micro needs fixed shapes, and the input ",
                  quote(inputName(entries.front(), index)), " has the shape ", shape,
                  "\ngive its sizes with --input-tensor NAME=SIZES");
    input.setType(tensorType(Shape::of(loadedSizes(input)), elementTypeOf(input)));
  }
  try {
    optimizer::inferShapesPass.run(module);
  } catch (const Error &error) {
    throw error.within("with a batch of 1 (--input-tensor NAME=SIZES gives another)");
  }
}

} // namespace graphkiln::runtime
