// read(variable)  ->  constant
// Holds when no signature, and not the initialiser, can change the variable. Its handle is followed
// into loops and branches, which then take the value instead. Storing what was read is no change.

#include "import/tf/passes/Passes.h"
#include "import/tf/passes/WriteBacks.h"
#include "lite/Values.h"

namespace graphkiln::tf {
namespace {

bool isReader(Operation *op) {
  return isKind(op, {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape",
                     "VarIsInitializedOp", "IsVariableInitialized", "DisableCopyOnRead"});
}

/// Puts what does the same with a value in the place of a node that reads through a handle.
void replaceReader(Operation *reader, DataTypeAttr type) {
  mlir::OpBuilder builder(reader);
  Location name = reader->getLoc();
  Values edges(reader->getOperands());
  auto replacement = [&](StringRef kind, StringRef typeName, ArrayRef<StringRef> kept = {}) {
    NodeOp node = makeNode(builder, name, kind, edges, 1, {builder.getNamedAttr(typeName, type)});
    for (StringRef setting : kept)
      if (mlir::Attribute value = settingOf(reader, setting))
        changeSetting(node, setting, value);
    return node;
  };
  Operation *result = nullptr;
  if (isKind(reader, {"ResourceGather"})) {
    auto batchDims = settingOf<mlir::IntegerAttr>(reader, "batch_dims");
    Tensor axis = Tensor::fromInts(DType::Int32, {}, {batchDims ? batchDims.getInt() : 0});
    // The control edge keeps the constant in its reader's frame.
    Values after(controlInputs(reader));
    if (Operation *indices = dataInput(reader, 1).getDefiningOp())
      after.push_back(controlOutput(indices));
    Location axisName = lite::namedLocation(builder.getContext(), text(nodeName(reader), "/axis"));
    edges.insert(edges.begin() + 2,
                 makeConstant(builder, axisName, axis, DataType::Int32, after).getOutput());
    NodeOp gather = replacement("GatherV2", "Tparams", {"Tindices", "batch_dims"});
    changeSetting(gather, "Taxis", builder.getAttr<DataTypeAttr>(DataType::Int32));
    result = gather;
  } else if (isKind(reader, {"ResourceGatherNd"})) {
    result = replacement("GatherNd", "Tparams", {"Tindices"});
  } else if (isKind(reader, {"VariableShape"})) {
    result = replacement("Shape", "T", {"out_type"});
  } else if (isKind(reader, {"VarIsInitializedOp", "IsVariableInitialized"})) {
    result = makeConstant(builder, name, Tensor::fromInts(DType::Bool, {}, {1}), DataType::Bool,
                          controlInputs(reader));
  } else {
    result = replacement("Identity", "T");
  }
  replaceNode(reader, result);
}

/// Finds every place that the handles of one variable reach.
class HandleUses {
public:
  HandleUses(ArrayRef<NodeOp> handles, const mlir::SymbolTable &symbols, WriteBacks &writeBacks)
      : symbols(symbols), isRef(isRefVariable(handles.front())) {
    for (NodeOp handle : handles)
      follow(handle, 0);
    for (size_t next = 0; next < edges.size(); ++next)
      for (mlir::OpOperand &use : Value(edges[next]).getUses())
        if (isKind(use.getOwner(), {"AssignVariableOp"}) && use.getOperandNumber() == 0 && !isRef)
          assignments.push_back(use.getOwner());
        else
          onlyRead &= isRead(use);
    for (Operation *assignment : assignments)
      onlyRead = onlyRead && edges.contains(writeBacks.sourceOf(assignment));
  }

  bool isOnlyRead() const { return onlyRead; }

  /// Adapts every user to a value of `type` in place of the handle.
  void passValue(DataTypeAttr type) {
    for (Operation *assignment : assignments) {
      mlir::OpBuilder builder(assignment);
      replaceNode(assignment,
                  makeNode(builder, assignment->getLoc(), "NoOp", controlInputs(assignment), 0));
    }
    for (Value edge : edges) {
      if (auto argument = dyn_cast<mlir::BlockArgument>(edge))
        functionAround(argument).setArgAttr(argument.getArgNumber(), typeAttrName, type);
      for (mlir::OpOperand &use : edge.getUses())
        adapt(use, type);
    }
    for (Operation *reader : readers)
      replaceReader(reader, type);
  }

private:
  static FuncOp functionAround(Value edge) {
    return cast<FuncOp>(edge.getParentBlock()->getParentOp());
  }

  void follow(Operation *op, size_t output) {
    if (output < dataOutputs(op).size())
      edges.insert(op->getResult(output));
  }

  bool followIntoFunctions(Operation *op, size_t position) {
    return llvm::all_of(functionsOf(op, symbols), [&](FuncOp function) {
      if (position < function.getNumArguments())
        edges.insert(function.getArgument(position));
      return position < function.getNumArguments();
    });
  }

  bool followIntoLoop(Operation *op, size_t position) {
    FuncOp body = functionOf(op, "body", symbols);
    follow(op, position);
    if (!followIntoFunctions(op, position) || position >= dataInputs(returnOf(body)).size())
      return false;
    loopReturns.insert(&returnOf(body)->getOpOperand(position));
    return isLoopInvariant(body, position);
  }

  bool isRead(mlir::OpOperand &use) {
    Operation *op = use.getOwner();
    size_t position = use.getOperandNumber();
    if (isRef && !kindOf(op).starts_with("Ref"))
      return position > 0 || !writesThroughRef(kindOf(op));
    if (isKind(op, {"Identity", "IdentityN", "RefIdentity", "Enter", "RefEnter", "Switch",
                    "RefSwitch"})) {
      follow(op, position);
      if (kindOf(op).ends_with("Switch"))
        follow(op, 1);
      return true;
    }
    if (isWhile(op))
      return followIntoLoop(op, position);
    if (isBranch(op) || isCall(op))
      return followIntoFunctions(op, isCall(op) ? position : position - 1);
    return loopReturns.contains(&use) || isReader(op);
  }

  void adapt(mlir::OpOperand &use, DataTypeAttr type) {
    Operation *op = use.getOwner();
    auto node = dyn_cast<NodeOp>(op);
    size_t position = use.getOperandNumber();
    if (!node) {
      functionAround(use.get()).setResultAttr(position, typeAttrName, type);
    } else if (isReader(op)) {
      readers.insert(op);
    } else if (isRef) {
      if (node.getKind().starts_with("Ref"))
        node.setKind(node.getKind().drop_front(3));
    } else if (isWhile(op) || isKind(op, {"IdentityN"})) {
      changeElement(node, "T", position, type);
      changeElement(node, "output_shapes", position, ShapeAttr::get(op->getContext(), nullptr));
    } else if (isBranch(op) || isCall(op)) {
      changeElement(node, "Tin", isCall(op) ? position : position - 1, type);
    } else {
      changeSetting(node, "T", type);
    }
  }

  static void changeElement(NodeOp node, StringRef name, size_t index, mlir::Attribute value) {
    auto list = settingOf<mlir::ArrayAttr>(node, name);
    if (!list || index >= list.size())
      return;
    SmallVector<mlir::Attribute> items(list.getValue());
    items[index] = value;
    changeSetting(node, name, mlir::ArrayAttr::get(node.getContext(), items));
  }

  const mlir::SymbolTable &symbols;
  bool isRef;
  bool onlyRead = true;
  llvm::SetVector<Value> edges;
  llvm::SetVector<Operation *> readers;
  SmallVector<Operation *> assignments;
  llvm::DenseSet<mlir::OpOperand *> loopReturns;
};

/// The nodes that stand for each variable or table.
using Resources = llvm::MapVector<std::string, SmallVector<NodeOp, 1>, llvm::StringMap<unsigned>>;

Resources resourcesOf(ModuleOp module) {
  Resources resources;
  for (FuncOp function : module.getOps<FuncOp>())
    for (NodeOp node : function.getOps<NodeOp>())
      if (isVariable(node) || isTable(node))
        resources[resourceName(node)].push_back(node);
  return resources;
}

DataTypeAttr typeFor(NodeOp handle, StringRef setting, const Tensor &value) {
  auto type = settingOf<DataTypeAttr>(handle, setting);
  if (!type || storageOf(type.getValue()) != value.dtype())
    refuse("the checkpoint holds ", value.dtype(), " for ", describe(handle), " of another type");
  return type;
}

void requireSavedShape(NodeOp handle, const Tensor &value) {
  lite::Shape declared = shapeIn(settingOf<ShapeAttr>(handle, "shape"));
  // The oldest variables spell an unknown shape as a scalar's.
  if (isKind(handle, {"Variable"}) || !declared.hasRank())
    return;
  if (declared.rank() != value.rank() ||
      !llvm::equal(declared.dims(), value.shape(), std::not_fn(lite::differ)))
    refuse("the checkpoint holds shape ", value.shape(), " for ", describe(handle), " of shape ",
           declared);
}

/// Adds the nodes that load a resource to the start of the initialiser. Returns their control edge.
Value loadInInitializer(FuncOp initializer, NodeOp handle, ArrayRef<Tensor> values) {
  auto builder = mlir::OpBuilder::atBlockBegin(&initializer.front());
  Values inputs{
      makeNode(builder, handle.getLoc(), handle.getKind(), {}, 1, handle.getSettings().getValue())
          .getResult(0)};
  for (const Tensor &value : values)
    inputs.push_back(
        makeConstant(builder, handle.getLoc(), value, dataTypeStoredAs(value.dtype())).getOutput());
  auto typed = [&](StringRef name, const Tensor &value) {
    return builder.getNamedAttr(name,
                                builder.getAttr<DataTypeAttr>(dataTypeStoredAs(value.dtype())));
  };
  if (isTable(handle))
    return controlOutput(makeNode(builder, handle.getLoc(), "LookupTableImportV2", inputs, 0,
                                  {typed("Tin", values.front()), typed("Tout", values.back())}));
  bool isRef = isRefVariable(handle);
  return controlOutput(makeNode(builder, handle.getLoc(), isRef ? "Assign" : "AssignVariableOp",
                                inputs, 0, typed(isRef ? "T" : "dtype", values.front())));
}

/// Returns whether the variable could become a constant.
bool freeze(ArrayRef<NodeOp> handles, const Tensor &value, const mlir::SymbolTable &symbols,
            WriteBacks &writeBacks) {
  DataTypeAttr type = typeFor(handles.front(), "dtype", value);
  requireSavedShape(handles.front(), value);
  HandleUses uses(handles, symbols, writeBacks);
  if (!uses.isOnlyRead())
    return false;
  uses.passValue(type);
  for (NodeOp handle : handles) {
    mlir::OpBuilder builder(handle);
    replaceNode(handle, makeConstant(builder, handle.getLoc(), value, type.getValue(),
                                     controlInputs(handle)));
  }
  return true;
}

} // namespace

void freezeVariables(ModuleOp module, const SavedState &saved,
                     function_ref<std::vector<Tensor>(ArrayRef<CheckpointKey>)> load) {
  auto resources = resourcesOf(module);
  resources.remove_if([&](const auto &resource) { return !saved.contains(resource.first); });
  std::vector<CheckpointKey> keys;
  for (const auto &[name, handles] : resources)
    llvm::append_range(keys, saved.at(name));
  std::vector<Tensor> loaded = load(keys);

  mlir::SymbolTable symbols(module);
  FuncOp initializer = initializerOf(module);
  Values loads;
  WriteBacks writeBacks;
  ArrayRef<Tensor> rest = loaded;
  for (const auto &[name, handles] : resources) {
    ArrayRef<Tensor> values = rest.take_front(saved.at(name).size());
    rest = rest.drop_front(values.size());
    if (isTable(handles.front()) || !freeze(handles, values.front(), symbols, writeBacks))
      loads.push_back(loadInInitializer(initializer, handles.front(), values));
  }
  llvm::append_range(loads, controlInputs(returnOf(initializer)));
  setEffects(initializer, loads);
}

} // namespace graphkiln::tf
