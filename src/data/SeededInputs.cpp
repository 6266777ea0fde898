#include "data/SeededInputs.h"

#include "data/Recipes.h"
#include "lite/InitialShape.h"

namespace graphkiln::data {
namespace {

// The engine's output is fixed by the standard, unlike that of its distributions.
using Random = std::mt19937_64;

Tensor randomFloats(Random &random, ArrayRef<int64_t> shape) {
  constexpr unsigned bits = 23;
  Tensor tensor = Tensor::allocate(DType::Float32, shape);
  for (float &value : tensor.mutableValues<float>())
    value = (static_cast<float>(random() >> (64 - bits)) + 0.5F) / (1U << (bits - 1)) - 1;
  return tensor;
}

Tensor randomIntegers(Random &random, DType type, ArrayRef<int64_t> shape, int64_t least,
                      uint64_t count) {
  Tensor tensor = Tensor::allocate(DType::Int32, shape);
  for (int32_t &value : tensor.mutableValues<int32_t>())
    value = static_cast<int32_t>(least + static_cast<int64_t>(random() % count));
  return tensor.convertedTo(type);
}

Tensor randomTensor(Random &random, Type elementType, ArrayRef<int64_t> shape) {
  DType type = lite::dtypeOf(elementType);
  if (isFloat(type))
    return randomFloats(random, shape).convertedTo(type);
  if (isComplex(type)) {
    DType part = type == DType::Complex64 ? DType::Float32 : DType::Float64;
    return {type, shape, randomFloats(random, {product(shape), 2}).convertedTo(part).bytes()};
  }
  if (type == DType::String) {
    Tensor words = Tensor::allocate(type, shape);
    constexpr std::array<StringRef, 4> vocabulary{"a", "the", "one two", "3"};
    for (StringRef &word : words.mutableValues<StringRef>())
      word = vocabulary.at(random() % vocabulary.size());
    return words;
  }
  if (!lite::isQuantized(elementType) && type != DType::UInt8)
    return randomIntegers(random, type, shape, 0, 2);
  int64_t count = int64_t{1} << std::min(bitWidth(type), 16);
  return randomIntegers(random, type, shape, isUnsigned(type) ? 0 : -count / 2, count);
}

/// Moves floats from (-1, 1) to the range that the model was calibrated for, if it quantises them.
void spreadOverCalibratedRange(Value input, const Tensor &floats) {
  auto *quantize = input.hasOneUse() ? *input.user_begin() : nullptr;
  if (!llvm::isa_and_present<lite::QuantizeOp>(quantize) || floats.dtype() != DType::Float32)
    return;
  auto grid =
      dyn_cast<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(quantize->getResult(0)));
  if (!grid)
    return;
  auto realOf = [&](int64_t stored) {
    return grid.getScale() * static_cast<double>(stored - grid.getZeroPoint());
  };
  for (float &value : floats.mutableValues<float>())
    value = static_cast<float>(std::lerp(realOf(grid.getStorageTypeMin()),
                                         realOf(grid.getStorageTypeMax()), (value + 1.0) / 2));
}

} // namespace

std::vector<Tensor> seededInputs(FuncOp function, uint64_t seed, int64_t dynamicSize) {
  std::vector<Ints> shapes;
  for (Value input : function.getArguments()) {
    lite::Shape shape = lite::shapeOf(input);
    llvm::replace(shapes.emplace_back(shape.hasRank() ? shape.sizesOrDynamic() : Ints()),
                  int64_t{-1}, dynamicSize);
  }
  return seededInputs(function, seed, shapes);
}

std::vector<Tensor> seededInputs(FuncOp function, uint64_t seed) {
  std::vector<Ints> shapes = lite::initialInputSizes(function);
  bool areUsable = llvm::all_of(shapes, [](ArrayRef<int64_t> sizes) {
    return llvm::all_of(sizes, [](int64_t size) { return size > 0; });
  });
  return areUsable && areModest(shapes, function) ? seededInputs(function, seed, shapes)
                                                  : seededInputs(function, seed, 1);
}

std::vector<Tensor> seededInputs(FuncOp function, uint64_t seed, ArrayRef<Ints> shapes) {
  Random random(seed);
  std::vector<Tensor> inputs;
  for (auto [input, sizes] : llvm::zip(function.getArguments(), shapes)) {
    inputs.push_back(randomTensor(random, lite::elementTypeOf(input), sizes));
    spreadOverCalibratedRange(input, inputs.back());
  }
  return inputs;
}

} // namespace graphkiln::data
