#include "import/stablehlo/format/Program.h"

#include "import/stablehlo/format/Bounds.h"
#include "import/stablehlo/format/Properties.h"
#include "support/Limits.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace graphkiln::stablehlo {
namespace {

struct IgnoredVersion : mlir::BytecodeDialectInterface {
  explicit IgnoredVersion(mlir::Dialect *dialect) : BytecodeDialectInterface(dialect) {}
  std::unique_ptr<mlir::DialectVersion> readVersion(mlir::DialectBytecodeReader &) const override {
    return std::make_unique<mlir::DialectVersion>();
  }
};

/// A dialect that takes any op.
template <typename Self> struct OpenDialect : mlir::Dialect {
  explicit OpenDialect(MLIRContext *context)
      : Dialect(Self::getDialectNamespace(), context, mlir::TypeID::get<Self>()) {
    allowUnknownOperations();
    addInterfaces<IgnoredVersion>();
  }
};

struct VhloDialect : OpenDialect<VhloDialect> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VhloDialect)
  using OpenDialect::OpenDialect;
  static constexpr llvm::StringLiteral getDialectNamespace() { return "vhlo"; }
};

/// Shardy's ops say how a tensor is spread over devices.
struct ShardingDialect : OpenDialect<ShardingDialect> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShardingDialect)
  using OpenDialect::OpenDialect;
  static constexpr llvm::StringLiteral getDialectNamespace() { return "sdy"; }
};

/// Reads the properties of a generic op as attributes.
struct NamedProperties : mlir::BytecodeOpInterface::Concept {
  using Interface = mlir::BytecodeOpInterface;
  NamedProperties() : Concept{read, nullptr} {}

  static LogicalResult read(mlir::DialectBytecodeReader &reader, mlir::OperationState &state) {
    StringRef op = state.name.getStringRef();
    StringRef names = op.consume_front("vhlo.") ? propertiesOf(op) : "";
    for (StringRef name; !names.empty();) {
      std::tie(name, names) = names.split(' ');
      mlir::Attribute value;
      if (mlir::failed(reader.readAttribute(value)))
        return mlir::failure();
      state.attributes.set(name, value);
    }
    return mlir::success();
  }
};

/// Eight to a byte, or one. A single byte of ones stands for all.
Tensor truthValues(StringRef bytes, ArrayRef<int64_t> shape) {
  int64_t count = product(shape);
  if (bytes == "\xff" || (bytes.size() == 1 && (count > 8 || bytes[0] == 0)))
    return Tensor::fromInts(DType::Bool, {}, bytes[0] != 0);
  bool isPacked = std::ssize(bytes) != count;
  require(!isPacked || std::ssize(bytes) == ceilDiv(count, 8), "a constant has the wrong length");
  Tensor result = Tensor::allocate(DType::Bool, shape);
  for (auto [i, value] : llvm::enumerate(result.mutableValues<bool>()))
    value = isPacked ? (bytes.bytes_begin()[i / 8] >> (i % 8)) & 1U : bytes[i] != 0;
  return result;
}

} // namespace

Program::Program(const Bytes &bytecode) : decoder(&context, bytecode) {
  context.loadDialect<VhloDialect, ShardingDialect>();
  context.allowUnregisteredDialects();
  for (const std::string &name : checkBounds(bytecode.str()))
    if (mlir::OperationName op(name, &context); !op.isRegistered())
      op.attachInterface<NamedProperties>();

  // The decoder finds the end of an entry by failing, so only the last complaint may be one.
  std::string complaint;
  mlir::ScopedDiagnosticHandler handler(&context,
                                        [&](mlir::Diagnostic &given) { complaint = given.str(); });
  mlir::ParserConfig config(&context, /*verifyAfterParse=*/false);
  config.getBytecodeReaderConfig().attachAttributeCallback(
      [&](Decoder::Reader &reader, StringRef dialect, mlir::Attribute &result) {
        return decoder.read(reader, dialect, result);
      });
  config.getBytecodeReaderConfig().attachTypeCallback(
      [&](Decoder::Reader &reader, StringRef dialect, Type &result) {
        return decoder.read(reader, dialect, result);
      });
  bool wasRead = mlir::succeeded(mlir::readBytecodeFile({bytecode.str(), ""}, &top, config));
  require(!decoder.gaveUp(),
          "the program is damaged: its attributes nest without end, or too deep");
  require(wasRead, "the program is damaged: ", quote(complaint));

  require(!top.empty() && top.front().getNumRegions() == 1, "the program is no module");
  for (Operation &op : top.front().getRegion(0).front())
    if (auto name = op.getAttrOfType<mlir::StringAttr>("sym_name"); name && kindOf(&op) == "func")
      functions[name] = &bodyOf(&op);
}

mlir::Block &Program::function(StringRef name) const {
  require(functions.contains(name), "the program has no function ", quote(name));
  return *functions.at(name);
}

Tensor Program::tensorIn(mlir::Attribute attribute) const {
  auto tensor = llvm::dyn_cast_if_present<mlir::OpaqueAttr>(attribute);
  require(tensor != nullptr, "an attribute is no tensor");
  DType type = declaredType(tensor.getType());
  Ints shape = declaredShape(tensor.getType()).sizes();
  Bytes bytes = decoder.bytesOf(tensor);
  if (type == DType::Bool)
    return truthValues(bytes.str(), shape);
  return {type, bytes.size() == elementSize(type) ? Ints() : shape, bytes};
}

SmallVector<int64_t> Program::argumentsReturnedBy(mlir::Block &body, int64_t depth) const {
  if (auto [known, isNew] = returnedArguments.try_emplace(&body); !isNew || depth > limits::nesting)
    return known->second;
  auto passedOn = [&](mlir::OpResult result) {
    Operation *op = result.getOwner();
    auto callee = op->getAttrOfType<mlir::StringAttr>("callee");
    SmallVector<int64_t> inner;
    if (callee && kindOf(op) == "call")
      inner = argumentsReturnedBy(function(callee), depth + 1);
    auto position = static_cast<uint64_t>(
        result.getResultNumber() < inner.size() ? inner[result.getResultNumber()] : -1);
    return position < op->getNumOperands() ? op->getOperand(position) : Value();
  };
  SmallVector<int64_t> positions;
  for (Value value : returnedBy(body)) {
    while (llvm::isa_and_present<mlir::OpResult>(value))
      value = passedOn(cast<mlir::OpResult>(value));
    bool isOwn = value && value.getParentBlock() == &body;
    positions.push_back(isOwn ? int64_t{cast<mlir::BlockArgument>(value).getArgNumber()} : -1);
  }
  return returnedArguments[&body] = positions;
}

StringRef kindOf(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("vhlo."))
    return name;
  return name.ends_with("_v1") || !propertiesOf(name).empty() ? name.drop_back(3) : name;
}

mlir::Block &bodyOf(Operation *op, unsigned region) {
  require(region < op->getNumRegions(), "a body is missing");
  mlir::Block &block = op->getRegion(region).front();
  require(!block.empty() && kindOf(&block.back()) == "return", "a body returns nothing");
  return block;
}

DType declaredType(Type type) {
  if (auto other = dyn_cast<mlir::OpaqueType>(lite::elementTypeOf(type)))
    unsupported("LiteRT cannot compute with ", other.getTypeData());
  Type element = lite::elementTypeOf(type);
  if (isa<mlir::IntegerType>(element))
    return lite::dtypeOf(element);
  // The program's context has no `lite` dialect, so its other types cannot be compared with.
  using enum DType;
  for (DType real :
       {Float32, Float16, Float64, BFloat16, Float8E4M3FN, Float8E5M2, Complex64, Complex128})
    if (element == lite::elementTypeFor(element.getContext(), real))
      return real;
  refuse("a value is no tensor of numbers");
}

lite::Shape declaredShape(Type type) {
  declaredType(type);
  auto tensor = dyn_cast<mlir::RankedTensorType>(type);
  require(tensor != nullptr, "a value is no tensor");
  return lite::Shape::of(tensor.getShape());
}

} // namespace graphkiln::stablehlo
