#include "data/Recipes.h"

#include "data/SeededInputs.h"
#include "lite/Values.h"

#include <map>

namespace graphkiln::data {
namespace {

Tensor madePositive(const Tensor &input, Type type) {
  if (lite::isQuantized(type) || !(isFloat(input.dtype()) || isInteger(input.dtype())))
    return input;
  std::vector<double> numbers = input.toDoubles();
  for (double &number : numbers)
    number = number == 0 ? 1 : std::abs(number);
  return Tensor::fromDoubles(input.dtype(), input.shape(), numbers);
}

} // namespace

std::vector<Ints> shapesFor(const Recipe &recipe, FuncOp function, FuncOp reference) {
  constexpr int64_t differentSizes = 5;
  std::map<lite::Dim::Symbol, int64_t> chosen;
  int64_t openCount = 0;
  std::vector<Ints> shapes;
  for (auto [input, original] : llvm::zip(function.getArguments(), reference.getArguments())) {
    lite::Shape shape = lite::shapeOf(input);
    lite::Shape named = lite::shapeOf(original);
    Ints &sizes = shapes.emplace_back(shape.hasRank() ? shape.sizesOrDynamic() : Ints());
    for (auto [axis, size] : llvm::enumerate(sizes)) {
      if (size >= 0)
        continue;
      lite::Dim dim = named.hasRank() && named.rank() == shape.rank()
                          ? named[static_cast<int64_t>(axis)]
                          : lite::Dim::anonymous();
      size = (axis == 0 ? recipe.first : recipe.other) +
             (recipe.varies ? openCount++ % differentSizes : 0);
      size = recipe.emptyAxis == axis ? 0 : size;
      if (dim.isStatic())
        size = dim.size();
      else if (dim.symbols().size() == 1)
        size = chosen.try_emplace(dim.symbols().front(), size).first->second;
    }
  }
  return shapes;
}

std::vector<Tensor> inputsFor(const Recipe &recipe, FuncOp function, FuncOp reference,
                              uint64_t seed) {
  std::vector<Tensor> inputs = seededInputs(function, seed, shapesFor(recipe, function, reference));
  if (recipe.isPositive)
    for (auto [input, type] : llvm::zip(inputs, function.getArgumentTypes()))
      input = madePositive(input, type);
  return inputs;
}

bool areModest(ArrayRef<Ints> shapes, FuncOp function) {
  constexpr double mostOpenElements = 1 << 20;
  for (auto [sizes, input] : llvm::zip(shapes, function.getArguments())) {
    double elements = 1;
    for (auto [axis, size] : llvm::enumerate(sizes))
      if (lite::Shape shape = lite::shapeOf(input);
          !shape.hasRank() || !shape[static_cast<int64_t>(axis)].isStatic())
        elements *= static_cast<double>(size);
    if (elements > mostOpenElements)
      return false;
  }
  return true;
}

} // namespace graphkiln::data
