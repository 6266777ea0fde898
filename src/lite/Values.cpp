#include "lite/Values.h"

namespace graphkiln::lite {
namespace {

DType integerDType(unsigned width, bool isUnsignedType) {
  for (int i = 0; i < dtypeCount; ++i) {
    auto type = static_cast<DType>(i);
    if (isInteger(type) && std::cmp_equal(bitWidth(type), width) &&
        isUnsigned(type) == isUnsignedType)
      return type;
  }
  unsupported("integers of ", width, " bits are not supported");
}

} // namespace

Type elementTypeFor(MLIRContext *context, DType type) {
  switch (type) {
  case DType::Float32: return mlir::Float32Type::get(context);
  case DType::Float16: return mlir::Float16Type::get(context);
  case DType::Float64: return mlir::Float64Type::get(context);
  case DType::BFloat16: return mlir::BFloat16Type::get(context);
  case DType::Float8E4M3FN: return mlir::Float8E4M3FNType::get(context);
  case DType::Float8E5M2: return mlir::Float8E5M2Type::get(context);
  case DType::Complex64: return mlir::ComplexType::get(mlir::Float32Type::get(context));
  case DType::Complex128: return mlir::ComplexType::get(mlir::Float64Type::get(context));
  case DType::Bool: return mlir::IntegerType::get(context, 1);
  case DType::String: return StringType::get(context);
  case DType::Resource: return ResourceType::get(context);
  case DType::Variant: return VariantType::get(context);
  default:
    return mlir::IntegerType::get(context, bitWidth(type),
                                  isUnsigned(type) ? mlir::IntegerType::Unsigned
                                                   : mlir::IntegerType::Signless);
  }
}

Type elementTypeOf(Type type) {
  auto tensor = dyn_cast<mlir::TensorType>(type);
  return tensor ? tensor.getElementType() : type;
}

DType dtypeOf(Type type) {
  type = elementTypeOf(type);
  if (isa<mlir::Float32Type>(type))
    return DType::Float32;
  if (auto integer = dyn_cast<mlir::IntegerType>(type))
    return integer.getWidth() == 1 ? DType::Bool
                                   : integerDType(integer.getWidth(), integer.isUnsigned());
  if (auto quantized = dyn_cast<mlir::quant::QuantizedType>(type))
    return integerDType(quantized.getStorageTypeIntegralWidth(), !quantized.isSigned());
  for (int i = 0; i < dtypeCount; ++i)
    if (type == elementTypeFor(type.getContext(), static_cast<DType>(i)))
      return static_cast<DType>(i);
  refuse("a tensor is missing");
}

bool isQuantized(Type type) { return isa<mlir::quant::QuantizedType>(elementTypeOf(type)); }

Type tensorType(const Shape &shape, Type elementType) {
  if (!shape.hasRank())
    return mlir::UnrankedTensorType::get(elementType);
  Ints sizes;
  Ints words;
  bool anyNamed = false;
  for (const Dim &dim : shape.dims()) {
    sizes.push_back(dim.isStatic() ? dim.size() : mlir::ShapedType::kDynamic);
    if (dim.isStatic())
      continue;
    anyNamed |= !dim.isAnonymous();
    words.append({dim.factor(), std::ssize(dim.symbols())});
    words.append(dim.symbols().begin(), dim.symbols().end());
  }
  mlir::Attribute encoding = anyNamed ? DimsAttr::get(elementType.getContext(), words) : nullptr;
  return mlir::RankedTensorType::get(sizes, elementType, encoding);
}

Shape shapeOf(Type type) {
  require(isa<mlir::TensorType>(type), "a tensor is missing");
  auto ranked = dyn_cast<mlir::RankedTensorType>(type);
  if (!ranked)
    return Shape::unranked();
  auto encoding = llvm::dyn_cast_if_present<DimsAttr>(ranked.getEncoding());
  ArrayRef<int64_t> words = encoding ? encoding.getWords() : ArrayRef<int64_t>();
  Dims dims;
  for (int64_t size : ranked.getShape()) {
    if (size >= 0) {
      dims.push_back(size);
    } else if (words.size() < 2) {
      dims.push_back(Dim::anonymous());
    } else {
      ArrayRef<int64_t> symbols = words.drop_front(2).take_front(words[1]);
      dims.push_back(symbols.empty() ? Dim::anonymous()
                                     : Dim(words[0], llvm::to_vector_of<Dim::Symbol>(symbols)));
      words = words.drop_front(2 + symbols.size());
    }
  }
  return dims;
}

Shape withNamedDims(MLIRContext *context, const Shape &shape) {
  if (!shape.hasRank())
    return shape;
  Dims dims = shape.dims();
  for (Dim &dim : dims)
    if (dim.isAnonymous())
      dim = Dim::derived("fresh", Dim(context->getLoadedDialect<LiteDialect>()->nextSerial++));
  return dims;
}

const Tensor *constantOf(Value value) {
  auto constant = value ? value.getDefiningOp<ConstOp>() : nullptr;
  return constant ? &constant.getProperties().value : nullptr;
}

std::optional<Ints> constantInts(Value value) {
  const Tensor *tensor = constantOf(value);
  if (!tensor || !isInteger(tensor->dtype()) || isQuantized(value))
    return std::nullopt;
  return tensor->toInts();
}

std::optional<double> splatOf(Value value) {
  const Tensor *tensor = constantOf(value);
  return tensor && !isQuantized(value) ? tensor->splatValue() : std::nullopt;
}

int64_t intOption(Operation *op, StringRef name) {
  mlir::Attribute attr = op->getAttr(name);
  if (auto flag = llvm::dyn_cast_if_present<mlir::BoolAttr>(attr))
    return flag.getValue() ? 1 : 0;
  auto number = llvm::dyn_cast_if_present<mlir::IntegerAttr>(attr);
  if (!number)
    refuse(displayName(op), " has no option ", name);
  return number.getInt();
}

std::vector<std::string> sourceNames(Location location) {
  std::vector<std::string> names;
  location->walk([&](Location part) {
    if (auto named = dyn_cast<mlir::NameLoc>(part))
      names.push_back(named.getName().str());
    return mlir::WalkResult::advance();
  });
  return names;
}

std::string sourceName(Location location) {
  while (auto fused = dyn_cast<mlir::FusedLoc>(location)) {
    if (fused.getLocations().empty())
      return {};
    location = fused.getLocations().back();
  }
  auto named = location->findInstanceOf<mlir::NameLoc>();
  return named ? named.getName().str() : std::string();
}

Location namedLocation(MLIRContext *context, StringRef name) {
  return mlir::NameLoc::get(mlir::StringAttr::get(context, name));
}

} // namespace graphkiln::lite
