#include "data/Numbers.h"

#include "eval/kernels/RealValues.h"
#include "lite/Values.h"

namespace graphkiln::data {

Tensor storedValues(const Tensor &array, Type type) {
  DType wanted = lite::dtypeOf(type);
  DType given = array.dtype();
  if (given == wanted)
    return array;
  auto isNumber = [](DType t) { return isFloat(t) || isInteger(t) || t == DType::Bool; };
  if (isComplex(given) && isComplex(wanted)) {
    auto partOf = [](DType t) { return t == DType::Complex64 ? DType::Float32 : DType::Float64; };
    Tensor parts(partOf(given), {array.size(), 2}, array.bytes());
    return {wanted, array.shape(), parts.convertedTo(partOf(wanted)).bytes()};
  }
  require(isNumber(given) && (isNumber(wanted) || isComplex(wanted)), "it takes ", wanted, ", not ",
          given);
  if (lite::isQuantized(type) && isFloat(given))
    return eval::quantize(array.convertedTo(DType::Float32), type);
  Tensor converted = array.convertedTo(wanted);
  require(isFloat(wanted) || isComplex(wanted) || converted.toDoubles() == array.toDoubles(),
          "it takes ", wanted, ", which cannot hold the values of its ", given, " array");
  return converted;
}

Tensor realValues(const Tensor &stored, Type type) {
  return lite::isQuantized(type) ? eval::dequantize(stored, type) : stored;
}

Tensor retyped(const Tensor &array, Type from, Type to) {
  Tensor stored = storedValues(array, from);
  return lite::elementTypeOf(from) == lite::elementTypeOf(to)
             ? stored
             : storedValues(realValues(stored, from), to);
}

std::vector<Tensor> realValues(std::vector<Tensor> stored, mlir::TypeRange types) {
  for (auto [tensor, type] : llvm::zip(stored, types))
    tensor = realValues(tensor, type);
  return stored;
}

std::vector<Tensor> retyped(std::vector<Tensor> inputs, FuncOp from, FuncOp to) {
  for (auto [input, given, taken] : llvm::zip(inputs, from.getArguments(), to.getArguments()))
    input = retyped(input, given.getType(), taken.getType());
  return inputs;
}

} // namespace graphkiln::data
