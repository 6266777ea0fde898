#include "import/tf/dialect/Graph.h"

#include "import/InputsFirst.h"

namespace graphkiln::tf {

StringRef kindOf(Operation *op) {
  if (auto node = dyn_cast<NodeOp>(op))
    return node.getKind();
  return isa<ConstOp>(op) ? "Const" : "";
}

StringRef nodeName(Operation *op) {
  auto name = dyn_cast<mlir::NameLoc>(op->getLoc());
  return name ? name.getName().getValue() : kindOf(op);
}

std::string describe(Operation *op) {
  std::string kind = quote(kindOf(op));
  return text("node ", quote(nodeName(op)), " (", StringRef(kind).drop_front().drop_back(), ")");
}

mlir::OperandRange dataInputs(Operation *op) {
  mlir::OperandRange edges = op->getOperands();
  return {edges.begin(), llvm::partition_point(edges, [](Value edge) { return !isControl(edge); })};
}

mlir::OperandRange controlInputs(Operation *op) {
  return op->getOperands().drop_front(dataInputs(op).size());
}

Value dataInput(Operation *op, size_t index) {
  if (index >= dataInputs(op).size())
    refuse(describe(op), " has too few inputs");
  return op->getOperand(index);
}

void addControlInputs(Operation *op, ValueRange controls) {
  op->insertOperands(op->getNumOperands(), controls);
}

Value skipIdentities(Value edge) {
  while (isKind(edge.getDefiningOp(), {"Identity"}) && !isControl(edge))
    edge = dataInput(edge.getDefiningOp(), 0);
  return edge;
}

StringRef stringSetting(Operation *op, StringRef name) {
  auto value = settingOf<mlir::StringAttr>(op, name);
  return value ? value.getValue() : "";
}

void changeSetting(NodeOp node, StringRef name, mlir::Attribute value) {
  mlir::NamedAttrList settings(node.getSettings());
  settings.set(name, value);
  node.setSettingsAttr(settings.getDictionary(node.getContext()));
}

NodeOp makeNode(mlir::OpBuilder &builder, Location name, StringRef kind, ValueRange inputs,
                size_t outputCount, ArrayRef<mlir::NamedAttribute> settings) {
  SmallVector<Type> types(outputCount, builder.getType<EdgeType>());
  types.push_back(builder.getType<ControlType>());
  return NodeOp::create(builder, name, types, inputs, kind, builder.getDictionaryAttr(settings));
}

ConstOp makeConstant(mlir::OpBuilder &builder, Location name, Tensor value, DataType type,
                     ValueRange controls) {
  return ConstOp::create(builder, name, builder.getType<EdgeType>(), builder.getType<ControlType>(),
                         controls, value, builder.getAttr<DataTypeAttr>(type));
}

void replaceNode(Operation *op, Operation *replacement) {
  if (dataOutputs(op).size() > dataOutputs(replacement).size())
    refuse(describe(op), " has no output ", dataOutputs(op).size() - 1);
  dataOutputs(op).replaceAllUsesWith(dataOutputs(replacement).take_front(dataOutputs(op).size()));
  controlOutput(op).replaceAllUsesWith(controlOutput(replacement));
  op->erase();
}

FuncOp makeFunction(mlir::SymbolTable &symbols, StringRef stem) {
  symbols.getOp()->getContext()->loadDialect<lite::LiteDialect>();
  FuncOp function = lite::addFunction(cast<ModuleOp>(symbols.getOp()), stem);
  symbols.insert(function);
  return function;
}

void setEffects(FuncOp function, ValueRange controls) {
  Operation *end = returnOf(function);
  size_t resultCount = dataInputs(end).size();
  SmallVector<mlir::DictionaryAttr> attrs;
  function.getAllResultAttrs(attrs);
  end->setOperands(resultCount, controlInputs(end).size(), controls);
  lite::refreshFunctionType(function);
  attrs.resize(end->getNumOperands());
  function.setAllResultAttrs(attrs);
}

SmallVector<FuncOp, 2> functionsOf(Operation *op, const mlir::SymbolTable &symbols) {
  SmallVector<FuncOp, 2> functions;
  auto add = [&](mlir::Attribute value) {
    if (auto name = dyn_cast<mlir::FlatSymbolRefAttr>(value)) {
      functions.push_back(symbols.lookup<FuncOp>(name.getAttr()));
      require(functions.back(), "there is no function ", name.getValue());
    }
  };
  if (auto node = dyn_cast<NodeOp>(op)) {
    for (mlir::NamedAttribute setting : node.getSettings()) {
      add(setting.getValue());
      if (auto list = dyn_cast<mlir::ArrayAttr>(setting.getValue()))
        llvm::for_each(list, add);
    }
  }
  return functions;
}

FuncOp functionOf(Operation *op, StringRef name, const mlir::SymbolTable &symbols) {
  auto symbol = settingOf<mlir::FlatSymbolRefAttr>(op, name);
  FuncOp function = symbol ? symbols.lookup<FuncOp>(symbol.getAttr()) : nullptr;
  if (!function)
    refuse(describe(op), " has no function '", name, "'");
  return function;
}

FuncOp initializerOf(ModuleOp module) {
  for (FuncOp function : module.getOps<FuncOp>())
    if (function->hasAttr(initializerAttr))
      return function;
  return nullptr;
}

SmallVector<FuncOp> rootFunctions(ModuleOp module) {
  SmallVector<FuncOp> roots = lite::entryFunctions(module);
  if (FuncOp initializer = initializerOf(module))
    roots.push_back(initializer);
  return roots;
}

std::vector<FuncOp> calleesFirst(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  auto calleesOf = [&](FuncOp function) {
    SmallVector<FuncOp> callees;
    for (Operation &op : function.front())
      callees.append(functionsOf(&op, symbols));
    return callees;
  };
  return inputsFirst<FuncOp>(module.getOps<FuncOp>(), calleesOf, [](FuncOp function, FuncOp) {
    unsupported("function ", quote(function.getName()), " calls itself");
  });
}

bool isLoopInvariant(FuncOp body, size_t position) {
  return skipIdentities(returnOf(body)->getOperand(position)) == body.getArgument(position);
}

bool isTable(Operation *op) {
  return op && (kindOf(op).starts_with("HashTable") || kindOf(op).starts_with("MutableHashTable"));
}

bool writesThroughRef(StringRef kind) {
  if (kind.starts_with("Scatter"))
    return kind != "ScatterNd" && kind != "ScatterNdNonAliasingAdd";
  return kind.starts_with("Assign") || kind.starts_with("Apply") ||
         kind.starts_with("SparseApply") || kind == "StridedSliceAssign" || kind == "CountUpTo";
}

std::string resourceName(Operation *op) {
  // TensorFlow's mark for a resource that is not shared.
  constexpr StringRef anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  StringRef container = stringSetting(op, "container");
  StringRef shared = stringSetting(op, "shared_name");
  return text(container, container.empty() ? "" : ":",
              shared.empty() || shared == anonymous ? nodeName(op) : shared);
}

void sortInputsFirst(FuncOp function) {
  auto inputsOf = [](Operation *op) {
    SmallVector<Operation *> inputs;
    for (Value edge : op->getOperands())
      if (Operation *producer = edge.getDefiningOp())
        inputs.push_back(producer);
    return inputs;
  };
  auto onCycle = [](Operation *op, Operation *) {
    unsupported("the control flow around ", describe(op), " cannot be made structured");
  };
  auto ops = llvm::make_pointer_range(function.front().without_terminator());
  for (Operation *op : inputsFirst<Operation *>(ops, inputsOf, onCycle))
    op->moveBefore(returnOf(function));
}

} // namespace graphkiln::tf
