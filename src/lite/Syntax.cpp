// The text form of the dialect.

#include "lite/Ops.h"
#include "lite/Values.h"

namespace graphkiln::lite {
namespace {

using mlir::ParseResult;

ParseResult parseOption(mlir::OpAsmParser &parser, const OpInfo &info, mlir::NamedAttrList &attrs) {
  StringRef name;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return mlir::failure();
  auto option = llvm::find_if(info.options, [&](const OptionInfo &o) { return o.name == name; });
  if (option == info.options.end())
    return parser.emitError(parser.getCurrentLocation(), "no option '") << name << "'";

  mlir::Attribute value;
  if (option->enumNames.empty()) {
    if (parser.parseAttribute(value))
      return mlir::failure();
    if (auto real = dyn_cast<mlir::FloatAttr>(value))
      value = parser.getBuilder().getF32FloatAttr(static_cast<float>(real.getValueAsDouble()));
  } else {
    auto names = llvm::to_vector(llvm::split(option->enumNames, ' '));
    StringRef chosen;
    if (parser.parseOptionalKeyword(&chosen, names))
      return parser.emitError(parser.getCurrentLocation(), "expected one of: ")
             << option->enumNames;
    value = parser.getBuilder().getI64IntegerAttr(llvm::find(names, chosen) - names.begin());
  }
  attrs.set(name, value);
  return mlir::success();
}

void printOption(mlir::OpAsmPrinter &printer, const OptionInfo &option, mlir::Attribute value) {
  printer << option.name << " = ";
  if (option.enumNames.empty()) {
    printer.printAttributeWithoutType(value);
    return;
  }
  auto names = llvm::to_vector(llvm::split(option.enumNames, ' '));
  printer << names[cast<mlir::IntegerAttr>(value).getInt()];
}

Tensor tensorOf(mlir::DenseElementsAttr dense) {
  DType type = dtypeOf(dense.getElementType());
  ArrayRef<int64_t> shape = dense.getType().getShape();
  if (type == DType::String)
    return Tensor::fromStrings(shape, llvm::to_vector(dense.getValues<StringRef>()));
  if (isInteger(type) || type == DType::Bool) {
    Ints values;
    for (const llvm::APInt &value : dense.getValues<llvm::APInt>())
      values.push_back(isUnsigned(type) ? static_cast<int64_t>(value.getZExtValue())
                                        : value.getSExtValue());
    return Tensor::fromInts(type, shape, values);
  }
  Tensor tensor = Tensor::allocate(type, shape);
  ArrayRef<char> raw = dense.getRawData();
  for (size_t offset = 0; offset < tensor.byteSize(); offset += raw.size())
    llvm::copy(raw, tensor.bytes().mutableData() + offset);
  return tensor;
}

} // namespace

ParseResult parseBuiltin(mlir::OpAsmParser &parser, mlir::OperationState &state) {
  using Delimiter = mlir::OpAsmParser::Delimiter;
  SmallVector<mlir::OpAsmParser::UnresolvedOperand> operands;
  if (parser.parseOperandList(operands, Delimiter::Paren))
    return mlir::failure();
  if (const OpInfo *info = infoOf(state.name)) {
    for (const OptionInfo &option : info->options)
      if (mlir::Attribute value = defaultOptionAttr(state.getContext(), option))
        state.addAttribute(option.name, value);
    if (parser.parseCommaSeparatedList(Delimiter::OptionalSquare, [&] {
          return parseOption(parser, *info, state.attributes);
        }))
      return mlir::failure();
  }
  mlir::FunctionType type;
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type))
    return mlir::failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(), state.operands);
}

void printBuiltin(mlir::OpAsmPrinter &printer, Operation *op) {
  printer << '(' << op->getOperands() << ')';
  SmallVector<StringRef> optionNames;
  if (const OpInfo *info = infoOf(op)) {
    bool opened = false;
    for (const OptionInfo &option : info->options) {
      optionNames.push_back(option.name);
      mlir::Attribute value = op->getAttr(option.name);
      if (value == defaultOptionAttr(op->getContext(), option))
        continue;
      printer << (std::exchange(opened, true) ? ", " : " [");
      printOption(printer, option, value);
    }
    if (opened)
      printer << ']';
  }
  printer.printOptionalAttrDict(op->getAttrs(), optionNames);
  printer << " : ";
  printer.printFunctionalType(op);
}

mlir::Attribute tensorToAttribute(MLIRContext *context, const Tensor &tensor) {
  auto type = mlir::RankedTensorType::get(tensor.shape(), elementTypeFor(context, tensor.dtype()));
  if (tensor.dtype() == DType::String)
    return mlir::DenseElementsAttr::get(type, tensor.values<StringRef>());
  if (tensor.dtype() == DType::Bool)
    return mlir::DenseElementsAttr::get(type, tensor.values<bool>());
  ArrayRef<char> raw(tensor.bytes().data(), tensor.byteSize());
  return mlir::DenseElementsAttr::getFromRawBuffer(type, raw);
}

LogicalResult tensorFromAttribute(Tensor &tensor, mlir::Attribute attribute,
                                  function_ref<mlir::InFlightDiagnostic()> emitError) {
  auto dense = dyn_cast<mlir::DenseElementsAttr>(attribute);
  if (!dense)
    return emitError() << "expected a dense tensor";
  try {
    tensor = tensorOf(dense);
  } catch (const Error &error) {
    return emitError() << error.what();
  }
  return mlir::success();
}

// `lite.const dense<1> : tensor<i8>`, then `as TYPE` if the result is quantised.
ParseResult ConstOp::parse(mlir::OpAsmParser &parser, mlir::OperationState &state) {
  mlir::DenseElementsAttr dense;
  if (parser.parseAttribute(dense))
    return mlir::failure();
  Type type = dense.getType();
  if (mlir::succeeded(parser.parseOptionalKeyword("as")) && parser.parseType(type))
    return mlir::failure();
  state.addTypes(type);
  if (parser.parseOptionalAttrDict(state.attributes))
    return mlir::failure();
  return tensorFromAttribute(state.getOrAddProperties<Properties>().value, dense,
                             [&] { return parser.emitError(parser.getNameLoc()); });
}

void ConstOp::print(mlir::OpAsmPrinter &printer) {
  auto dense = cast<mlir::TypedAttr>(tensorToAttribute(getContext(), getValue()));
  printer << ' ' << dense;
  if (dense.getType() != getType())
    printer << " as " << getType();
  printer.printOptionalAttrDict((*this)->getAttrs());
}

} // namespace graphkiln::lite
