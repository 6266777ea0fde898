
#include "import/tf/lower/Interpreter.h"
#include "import/tf/lower/Variables.h"
#include "lite/Functions.h"

namespace graphkiln::tf {
namespace {

DataType declaredTypeIn(mlir::DictionaryAttr attrs) {
  auto type = attrs ? attrs.getAs<DataTypeAttr>(typeAttrName) : nullptr;
  return type ? type.getValue() : DataType::Invalid;
}

Value lowerInput(Builder &b, FuncOp source, FuncOp target, unsigned index) {
  std::string name = lite::inputName(source, index);
  DataType declared = declaredTypeIn(source.getArgAttrDict(index));
  require(declared != DataType::Invalid, "the graph does not tell the type of input ", quote(name));
  DType exact = storageOf(declared);
  if (exact == DType::Resource || exact == DType::Variant)
    unsupported("input ", quote(name), " is a ", exact, ", which a .tflite file cannot take");
  lite::Shape shape = shapeIn(source.getArgAttrOfType<ShapeAttr>(index, shapeAttrName));
  Value input = lite::addInput(target, name, shape,
                               b.type(exact == DType::Float16 ? exact : narrowed(exact)));
  b.setLocation(input.getLoc());
  return b.cast(input, narrowed(exact));
}

Value lowerOutput(Interpreter &interpreter, Builder &b, FuncOp source, unsigned index,
                  const Item &item) {
  std::string name = lite::outputName(source, index);
  b.setLocation(lite::namedLocation(b.context(), name));
  if (const auto *failure = std::get_if<Failure>(&item)) {
    interpreter.need(*failure);
    return b.none();
  }
  try {
    Value value = interpreter.tensorOf(b, item);
    bool isHalf = declaredTypeIn(source.getResultAttrDict(index)) == DataType::Half;
    return isHalf && lite::dtypeOf(value) == DType::Float32 ? b.cast(value, DType::Float16) : value;
  } catch (const Error &error) {
    throw error.within(text("output ", quote(name)));
  }
}

void copyTensorNames(FuncOp source, FuncOp target) {
  for (unsigned index = 0; index < source.getNumArguments(); ++index)
    if (mlir::Attribute name = source.getArgAttr(index, lite::tensorNameAttr))
      target.setArgAttr(index, lite::tensorNameAttr, name);
  for (unsigned index = 0; index < source.getNumResults(); ++index)
    if (mlir::Attribute name = source.getResultAttr(index, lite::tensorNameAttr))
      target.setResultAttr(index, lite::tensorNameAttr, name);
}

void lowerEntry(Interpreter &interpreter, FuncOp source, FuncOp target) {
  auto inserter = mlir::OpBuilder::atBlockEnd(&target.front());
  Builder b(inserter, target.getLoc());
  Items inputs;
  for (unsigned index = 0; index < source.getNumArguments(); ++index)
    inputs.push_back(lowerInput(b, source, target, index));
  Values outputs;
  std::vector<std::string> names;
  for (const Item &item : interpreter.run(b, source, inputs, /*once=*/true)) {
    names.push_back(lite::outputName(source, outputs.size()));
    outputs.push_back(lowerOutput(interpreter, b, source, outputs.size(), item));
  }
  lite::setOutputs(target, outputs, names);
}

void dropUnreadImpliedInputs(FuncOp source, FuncOp target) {
  llvm::BitVector unread(source.getNumArguments());
  for (unsigned index = 0; index < unread.size(); ++index)
    unread[index] = source.getArgAttr(index, impliedAttr) && target.getArgument(index).use_empty();
  require(mlir::succeeded(target.eraseArguments(unread)), "cannot remove an input");
}

void runInitializer(Interpreter &interpreter, FuncOp initializer) {
  OwnedModule scratch = lite::makeModule(initializer.getContext());
  auto inserter = mlir::OpBuilder::atBlockEnd(&lite::addFunction(*scratch, "initializer").front());
  Builder b(inserter, initializer.getLoc());
  interpreter.initialize(b, initializer);
}

/// Whichever signature is called first fills the variables and the tables.
void addRuntimeInitializer(Interpreter &interpreter, ModuleOp module) {
  FuncOp function = lite::addFunction(module, "initialize");
  auto inserter = mlir::OpBuilder::atBlockEnd(&function.front());
  for (Resource *resource : interpreter.runtimeResources()) {
    Builder b(inserter, resource->node->getLoc());
    (isTable(resource->node) ? fillTable : fillVariable)(b, *resource);
  }
  lite::setOutputs(function, {});
  for (FuncOp entry : lite::entryFunctions(module)) {
    inserter.setInsertionPointToStart(&entry.front());
    Builder(inserter, entry.getLoc())
        .ops<lite::CallOnceOp>({}, {{"init", mlir::FlatSymbolRefAttr::get(function)}});
  }
}

} // namespace

OwnedModule lowerToLite(ModuleOp graph, const ModelFiles &files, const SourceOptions &options) {
  Interpreter interpreter(graph, files, options);
  if (FuncOp initializer = initializerOf(graph))
    runInitializer(interpreter, initializer);
  OwnedModule module = lite::makeModule(graph.getContext());
  SmallVector<FuncOp> sources = lite::entryFunctions(graph);
  auto targets = llvm::map_to_vector(sources, [&](FuncOp source) {
    FuncOp target = lite::addEntryFunction(*module, lite::signatureOf(source));
    SmallVector<StringRef, 1> keys = lite::signaturesOf(source);
    for (StringRef key : llvm::drop_begin(keys))
      lite::addSignature(target, key);
    return target;
  });
  for (auto [source, target] : llvm::zip(sources, targets)) {
    lowerEntry(interpreter, source, target);
    if (options.tfInterface)
      copyTensorNames(source, target);
  }
  interpreter.throwIfFailed();
  if (!interpreter.runtimeResources().empty())
    addRuntimeInitializer(interpreter, *module);
  lite::removeDeadCode(*module);
  interpreter.float64.requireFloat32Suffices(*module);
  for (auto [source, target] : llvm::zip(sources, targets))
    dropUnreadImpliedInputs(source, target);
  return module;
}

} // namespace graphkiln::tf
