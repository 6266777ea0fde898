#include "lite/Functions.h"

#include "lite/Values.h"

#include "mlir/IR/SymbolTable.h"

namespace graphkiln::lite {
namespace {

constexpr llvm::StringLiteral furtherSignaturesAttr = "lite.further_signatures";

std::string nameIn(mlir::DictionaryAttr attrs, StringRef fallback, unsigned index) {
  for (StringRef key : {nameAttr, tensorNameAttr})
    if (auto name = attrs ? attrs.getAs<mlir::StringAttr>(key) : nullptr; name && !name.empty())
      return name.str();
  return text(fallback, index);
}

/// Every function that `roots` call, directly or not, after the roots themselves.
llvm::SetVector<Operation *> reachableFrom(ArrayRef<FuncOp> roots,
                                           const mlir::SymbolTable &symbols) {
  llvm::SetVector<Operation *> reached(roots.begin(), roots.end());
  for (size_t next = 0; next < reached.size(); ++next)
    for (Operation &op : cast<FuncOp>(reached[next]).front())
      for (FuncOp callee : calleesOf(&op, symbols))
        reached.insert(callee);
  return reached;
}

bool isPureItself(Operation *op) {
  return isa<WhileOp, IfOp, mlir::func::ReturnOp>(op) || mlir::isMemoryEffectFree(op);
}

} // namespace

OwnedModule makeModule(MLIRContext *context) {
  return ModuleOp::create(mlir::UnknownLoc::get(context));
}

FuncOp addFunction(ModuleOp module, StringRef stem) {
  MLIRContext *context = module.getContext();
  std::string name =
      text(stem, '_', context->getLoadedDialect<LiteDialect>()->nextFunctionSerial++);
  auto function = FuncOp::create(module.getLoc(), name, mlir::FunctionType::get(context, {}, {}));
  function.setPrivate();
  function.addEntryBlock();
  module.push_back(function);
  return function;
}

void reserveFunctionNames(ModuleOp module) {
  int64_t &next = module.getContext()->getLoadedDialect<LiteDialect>()->nextFunctionSerial;
  for (auto function : module.getOps<FuncOp>())
    if (int32_t serial = 0; !function.getName().rsplit('_').second.getAsInteger(10, serial))
      next = std::max(next, int64_t{serial} + 1);
}

FuncOp addEntryFunction(ModuleOp module, StringRef signature) {
  FuncOp function = addFunction(module, "main");
  function.setPublic();
  if (!signature.empty())
    function->setAttr(signatureAttr, mlir::StringAttr::get(module.getContext(), signature));
  return function;
}

Value addInput(FuncOp function, StringRef name, const Shape &shape, Type elementType) {
  mlir::Builder builder(function.getContext());
  Type type = tensorType(withNamedDims(builder.getContext(), shape), elementType);
  mlir::DictionaryAttr attrs = builder.getDictionaryAttr({});
  Location location = builder.getUnknownLoc();
  if (!name.empty()) {
    attrs = builder.getDictionaryAttr(builder.getNamedAttr(nameAttr, builder.getStringAttr(name)));
    location = namedLocation(builder.getContext(), name);
  }
  unsigned index = function.getNumArguments();
  require(mlir::succeeded(function.insertArgument(index, type, attrs, location)),
          "cannot add an input");
  return function.getArgument(index);
}

void setOutputs(FuncOp function, ValueRange results, ArrayRef<std::string> names) {
  auto builder = mlir::OpBuilder::atBlockEnd(&function.front());
  mlir::func::ReturnOp::create(builder, function.getLoc(), results);
  refreshFunctionType(function);
  SmallVector<mlir::DictionaryAttr> attrs;
  for (const std::string &name : names)
    attrs.push_back(
        builder.getDictionaryAttr(builder.getNamedAttr(nameAttr, builder.getStringAttr(name))));
  if (!attrs.empty())
    function.setAllResultAttrs(attrs);
}

void refreshFunctionType(FuncOp function) {
  function.setFunctionType(mlir::FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(), outputsOf(function).getTypes()));
}

SmallVector<FuncOp> entryFunctions(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<FuncOp>(), [](FuncOp f) { return f.isPublic(); });
}

StringRef signatureOf(FuncOp function) {
  auto key = function->getAttrOfType<mlir::StringAttr>(signatureAttr);
  return key ? key.getValue() : StringRef();
}

std::string inputName(FuncOp function, unsigned index) {
  return nameIn(function.getArgAttrDict(index), "input_", index);
}

std::string outputName(FuncOp function, unsigned index) {
  return nameIn(function.getResultAttrDict(index), "output_", index);
}

mlir::OperandRange outputsOf(FuncOp function) { return function.front().back().getOperands(); }

FuncOp functionNamed(StringRef name, const mlir::SymbolTable &symbols) {
  auto function = symbols.lookup<FuncOp>(name);
  if (!function)
    refuse("there is no subgraph ", quote(name));
  return function;
}

bool callsFunctions(Operation *op) {
  return isa<WhileOp, IfOp, CallOnceOp, CompositeOp, OpaqueOp>(op);
}

SmallVector<FuncOp, 2> calleesOf(Operation *op, const mlir::SymbolTable &symbols) {
  SmallVector<FuncOp, 2> callees;
  if (callsFunctions(op))
    op->getAttrDictionary().walk([&](mlir::FlatSymbolRefAttr name) {
      callees.push_back(functionNamed(name.getValue(), symbols));
    });
  return callees;
}

bool isPure(Operation *op, const mlir::SymbolTable &symbols) {
  auto holdsOnlyPureOps = [](Operation *function) {
    return llvm::all_of(llvm::make_pointer_range(cast<FuncOp>(function).front()), isPureItself);
  };
  return isPureItself(op) &&
         llvm::all_of(reachableFrom(calleesOf(op, symbols), symbols), holdsOnlyPureOps);
}

bool isOperator(Operation *op) { return infoOf(op) || isa<CustomOp, OpaqueOp, CompositeOp>(op); }

int64_t countOperators(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) { count += isOperator(op) ? 1 : 0; });
  return count;
}

void removeDeadCode(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  for (auto function : module.getOps<FuncOp>()) {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front()))) {
      bool isRemovable = op.getNumResults() > 0 && op.use_empty();
      if (isRemovable && (isa<ReadVariableOp, VariableOp>(op) || lite::isPure(&op, symbols)))
        op.erase();
    }
  }
  if (llvm::all_of(module.getOps<FuncOp>(), [](FuncOp f) { return f.isPublic(); }))
    return;
  llvm::SetVector<Operation *> live = reachableFrom(entryFunctions(module), symbols);
  for (FuncOp function : llvm::make_early_inc_range(module.getOps<FuncOp>()))
    if (!live.contains(function))
      function.erase();
}

SmallVector<StringRef, 1> signaturesOf(FuncOp function) {
  SmallVector<StringRef, 1> keys;
  if (!signatureOf(function).empty())
    keys.push_back(signatureOf(function));
  if (auto further = function->getAttrOfType<mlir::ArrayAttr>(furtherSignaturesAttr))
    llvm::append_range(keys, further.getAsValueRange<mlir::StringAttr>());
  return keys;
}

void addSignature(FuncOp function, StringRef key) {
  SmallVector<StringRef, 1> keys = signaturesOf(function);
  keys.push_back(key);
  function->setAttr(furtherSignaturesAttr,
                    mlir::Builder(function).getStrArrayAttr(ArrayRef(keys).drop_front()));
}

} // namespace graphkiln::lite
