#include "import/tf/dialect/Graph.h"

#include "lite/Values.h"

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
  mlir::Builder builder(symbols.getOp());
  int64_t serial =
      builder.getContext()->getOrLoadDialect<lite::LiteDialect>()->nextFunctionSerial++;
  auto function = FuncOp::create(builder.getUnknownLoc(), text(stem, '_', serial),
                                 builder.getFunctionType({}, {}));
  function.setPrivate();
  function.addEntryBlock();
  symbols.insert(function);
  return function;
}

void finishFunction(FuncOp function, ValueRange returned) {
  auto builder = mlir::OpBuilder::atBlockEnd(&function.front());
  mlir::func::ReturnOp::create(builder, function.getLoc(), returned);
  lite::refreshFunctionType(function);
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

SmallVector<FuncOp> calleesFirst(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  llvm::DenseMap<Operation *, size_t> positions;
  for (auto [position, function] : llvm::enumerate(functions))
    positions[function] = position;
  auto calleesOf = [&](size_t position) {
    SmallVector<size_t> callees;
    for (Operation &op : functions[position].front())
      for (FuncOp callee : functionsOf(&op, symbols))
        callees.push_back(positions.at(callee));
    return callees;
  };
  auto onCycle = [&](size_t position) {
    unsupported("function ", quote(functions[position].getName()), " calls itself");
  };
  size_t count = functions.size();
  return llvm::map_to_vector(
      inputsFirst(count, llvm::to_vector(llvm::seq(count)), calleesOf, onCycle),
      [&](size_t position) { return functions[position]; });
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

std::vector<size_t> inputsFirst(size_t count, ArrayRef<size_t> roots,
                                function_ref<SmallVector<size_t>(size_t)> inputsOf,
                                function_ref<void(size_t)> onCycle) {
  enum State : uint8_t { Unseen, Open, Placed };
  std::vector<State> states(count, Unseen);
  std::vector<size_t> order;
  std::vector<size_t> stack(roots.rbegin(), roots.rend());
  while (!stack.empty()) {
    size_t item = stack.back();
    if (states[item] != Unseen) {
      if (std::exchange(states[item], Placed) == Open)
        order.push_back(item);
      stack.pop_back();
      continue;
    }
    states[item] = Open;
    SmallVector<size_t> inputs = inputsOf(item);
    for (size_t input : llvm::reverse(inputs)) {
      if (states[input] == Open)
        onCycle(input);
      if (states[input] == Unseen)
        stack.push_back(input);
    }
  }
  return order;
}

void sortInputsFirst(FuncOp function) {
  std::vector<Operation *> ops;
  llvm::DenseMap<Operation *, size_t> positions;
  for (Operation &op : function.front().without_terminator()) {
    positions[&op] = ops.size();
    ops.push_back(&op);
  }
  auto inputsOf = [&](size_t position) {
    SmallVector<size_t> inputs;
    for (Value edge : ops[position]->getOperands())
      if (Operation *producer = edge.getDefiningOp())
        inputs.push_back(positions.at(producer));
    return inputs;
  };
  auto onCycle = [&](size_t position) {
    unsupported("the control flow around ", describe(ops[position]), " cannot be made structured");
  };
  for (size_t position :
       inputsFirst(ops.size(), llvm::to_vector(llvm::seq(ops.size())), inputsOf, onCycle))
    ops[position]->moveBefore(returnOf(function));
}

} // namespace graphkiln::tf
