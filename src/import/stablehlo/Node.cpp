#include "import/stablehlo/Lowering.h"

namespace graphkiln::stablehlo {

const Array &Node::array(size_t index) const {
  require(index < arrays.size(), "input ", index, " is missing");
  return arrays[index];
}

Values Node::sizesInput(size_t index, int64_t count) const {
  require(isInteger(array(index).type()) && array(index).shape().elementCount() == count, "input ",
          index, " does not hold ", counted(count, "size"));
  Value vector = input(index);
  return llvm::map_to_vector<4>(llvm::seq(count), [&](int64_t i) {
    return b.cast(sizeVectors.element(vector, i), DType::Int32);
  });
}

Ints Node::intsAttrOf(StringRef name, int64_t length) const {
  Ints numbers = intsAttr(name);
  require(std::ssize(numbers) == length, "attribute ", quote(name), " does not hold ",
          counted(length, "number"));
  return numbers;
}

Type Node::resultType() const {
  require(source->getNumResults() > 0, "it has no result");
  return source->getResult(0).getType();
}

Values Node::resultSizes(size_t index) const {
  lite::Shape declared = shape();
  Values sizes = hasInput(index) ? sizesInput(index, declared.rank()) : Values(declared.rank());
  for (auto [size, known] : llvm::zip(sizes, declared.dims()))
    if (!size || known.isStatic())
      size = b.intScalar(known.size());
  return sizes;
}

const importer::Attribute *Node::lookUp(StringRef name) const {
  mlir::Attribute value = source->getAttr(name);
  for (StringRef holder :
       {"composite_attributes", "mhlo.attributes", "mhlo.backend_config", "backend_config"})
    if (auto settings = source->getAttrOfType<mlir::DictionaryAttr>(holder); settings && !value)
      value = settings.get(name);
  if (!value)
    return nullptr;
  importer::Attribute &result = attributes[name] = {};
  if (auto integer = dyn_cast<mlir::IntegerAttr>(value)) {
    result.ints = {integer.getInt()};
  } else if (auto string = dyn_cast<mlir::StringAttr>(value)) {
    result.strings = {string.getValue()};
  } else if (auto tensor = dyn_cast<mlir::OpaqueAttr>(value)) {
    int64_t count = declaredShape(tensor.getType()).elementCount().size();
    Tensor numbers = interpreter.program.tensorIn(tensor);
    require(count <= 2 * limits::rank && !isFloat(numbers.dtype()), "attribute ", quote(name),
            " is no list of axes or sizes");
    result.isList = true;
    result.ints.assign(numbers.toInts());
    if (numbers.rank() == 0)
      result.ints.assign(count, result.ints.front());
  } else if (auto list = dyn_cast<mlir::ArrayAttr>(value)) {
    result.isList = true;
    for (mlir::Attribute item : list)
      if (auto each = dyn_cast<mlir::StringAttr>(item))
        result.strings.push_back(each.getValue());
  } else {
    result.isOpaque = true;
  }
  return &result;
}

} // namespace graphkiln::stablehlo
