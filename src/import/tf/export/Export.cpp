#include "import/tf/export/Export.h"

#include "import/tf/export/NodeWriter.h"
#include "import/tf/format/GraphFile.h"
#include "import/tf/format/graph.pb.h"
#include "import/tf/passes/Passes.h"
#include "lite/Values.h"
#include "support/Job.h"
#include "support/Protobuf.h"

namespace graphkiln::tf {
namespace {

Port portWith(mlir::DictionaryAttr attrs) {
  return {attrs.getAs<mlir::StringAttr>(lite::nameAttr).str(), "",
          attrs.getAs<DataTypeAttr>(typeAttrName).getValue(),
          shapeIn(attrs.getAs<ShapeAttr>(shapeAttrName))};
}

/// `x` for the key `x:0`.
StringRef nodeNameFor(StringRef key) { return key.ends_with(":0") ? key.drop_back(2) : key; }

/// What must run, but for the nodes that only close a loop.
Values effectsOf(FuncOp function) {
  return llvm::filter_to_vector<4>(controlInputs(returnOf(function)), [](Value edge) {
    return !edge.getDefiningOp()->hasAttr(backEdgeAttr);
  });
}

std::string serializeFunction(FuncOp function) {
  NodeWriter writer(NodeWriter::Scope::Function);
  pb::FunctionDef definition;
  pb::OpDef &signature = *definition.mutable_signature();
  signature.set_name(function.getName().str());
  auto declare = [](pb::OpDef::ArgDef &parameter, mlir::DictionaryAttr attrs) {
    Port port = portWith(attrs);
    parameter.set_name(port.key);
    parameter.set_type(static_cast<pb::DataType>(port.type));
    return port.key;
  };
  for (mlir::BlockArgument argument : function.getArguments()) {
    mlir::DictionaryAttr attrs = function.getArgAttrDict(argument.getArgNumber());
    writer.nameArgument(argument, writer.claimName(declare(*signature.add_input_arg(), attrs)));
  }
  writer.nameNodes(function);
  for (auto [index, edge] : llvm::enumerate(dataInputs(returnOf(function)))) {
    pb::NameEntry &result = *definition.add_ret();
    result.set_key(declare(*signature.add_output_arg(), function.getResultAttrDict(index)));
    result.set_value(writer.inputFor(edge));
  }
  for (Value edge : llvm::SetVector<Value>(llvm::from_range, effectsOf(function))) {
    pb::NameEntry &effect = *definition.add_control_ret();
    effect.set_key(writer.nameOf(edge.getDefiningOp()).str());
    effect.set_value(effect.key());
    signature.add_control_output(effect.key());
    signature.set_is_stateful(true);
  }
  std::string wire = definition.SerializeAsString();
  for (Operation &op : function.front().without_terminator())
    appendField(wire, pb::FunctionDef::kNodeDefFieldNumber, writer.serialize(&op));
  return wire;
}

/// The initialiser has nodes of its own for each variable and table, so they share it by name.
void shareResources(FuncOp initializer, FuncOp entry) {
  llvm::StringSet<> initialized;
  for (FuncOp function : {initializer, entry}) {
    for (NodeOp node : function.getOps<NodeOp>()) {
      if (!isVariable(node) && !isTable(node))
        continue;
      std::string name = resourceName(node);
      if (function == initializer)
        initialized.insert(name);
      else if (isVariable(node) && !initialized.contains(name))
        refuse(describe(node), " has no saved value\nfreeze a SavedModel, which has a checkpoint");
      changeSetting(node, "shared_name", mlir::StringAttr::get(node.getContext(), name));
    }
  }
}

/// Turns the arguments and results of the entry function into named nodes.
class GraphInterface {
public:
  GraphInterface(FuncOp entry, NodeWriter &writer) : entry(entry), writer(writer) {}

  std::vector<Port> makeInputs() {
    auto builder = mlir::OpBuilder::atBlockBegin(&entry.front());
    std::vector<Port> ports;
    for (mlir::BlockArgument argument : entry.getArguments()) {
      mlir::DictionaryAttr attrs = entry.getArgAttrDict(argument.getArgNumber());
      Port port = portWith(attrs);
      if (port.type == DataType::Invalid)
        unsupported("the graph does not tell the type of input ", quote(port.key));
      NodeOp node = makeNode(builder, locationFor(port), "Placeholder", {}, 1,
                             {builder.getNamedAttr("dtype", attrs.get(typeAttrName)),
                              builder.getNamedAttr("shape", attrs.get(shapeAttrName))});
      argument.replaceAllUsesWith(node.getResult(0));
      ports.push_back(withTensor(port, node->getResult(0)));
    }
    return ports;
  }

  /// Fetching any output runs every effect, as a call of the signature did.
  std::vector<Port> makeOutputs() {
    mlir::OpBuilder builder(returnOf(entry));
    Values effects = effectsOf(entry);
    std::vector<Port> ports;
    for (auto [index, edge] : llvm::enumerate(dataInputs(returnOf(entry)))) {
      mlir::DictionaryAttr attrs = entry.getResultAttrDict(index);
      Port port = portWith(attrs);
      auto output = cast<mlir::OpResult>(edge);
      TensorName name(port.key);
      bool isNamed =
          name.node == nodeName(output.getOwner()) && name.index == output.getResultNumber();
      if (!isNamed || !effects.empty()) {
        if (port.type == DataType::Invalid)
          unsupported("the graph does not tell the type of output ", quote(port.key));
        Values edges{edge};
        edges.append(effects);
        output = makeNode(builder, locationFor(port), "Identity", edges, 1,
                          {builder.getNamedAttr("T", attrs.get(typeAttrName))})
                     ->getResult(0);
      }
      ports.push_back(withTensor(port, output));
    }
    return ports;
  }

private:
  Location locationFor(const Port &port) {
    return lite::namedLocation(entry.getContext(), nodeNameFor(port.key));
  }

  Port withTensor(Port port, mlir::OpResult output) {
    writer.nameNode(output.getOwner());
    port.tensor = text(writer.nameOf(output.getOwner()), ':', output.getResultNumber());
    return port;
  }

  FuncOp entry;
  NodeWriter &writer;
};

/// Returns the name of a node that runs the whole initialiser, if that does anything.
std::string nameInitializer(FuncOp initializer, NodeWriter &writer) {
  if (initializer.front().without_terminator().empty())
    return "";
  mlir::OpBuilder builder(returnOf(initializer));
  NodeOp node = makeNode(builder, lite::namedLocation(builder.getContext(), "initialize"), "NoOp",
                         effectsOf(initializer), 0);
  writer.nameNode(node);
  return writer.nameOf(node).str();
}

} // namespace

ExportedGraph exportGraphDef(ModuleOp graph, OutputFile &file) {
  FuncOp entry = lite::entryFunctions(graph).front();
  FuncOp initializer = initializerOf(graph);
  if (llvm::all_of(initializer.getOps<NodeOp>(), [](NodeOp op) { return isKind(op, {"NoOp"}); })) {
    setEffects(initializer, {});
    prune(graph);
  }
  shareResources(initializer, entry);
  for (NodeOp node : initializer.getOps<NodeOp>())
    if (node.getKind().starts_with("InitializeTableFromTextFile"))
      warn("a table is filled from a file, whose path is relative to the model's folder");
  NodeWriter writer(NodeWriter::Scope::Graph);
  GraphInterface interface(entry, writer);
  ExportedGraph exported;
  exported.inputs = interface.makeInputs();
  exported.outputs = interface.makeOutputs();
  exported.initializer = nameInitializer(initializer, writer);

  auto write = [&](int number, StringRef payload) {
    throwIfCancelled();
    std::string header;
    appendFieldHeader(header, number, payload.size());
    exported.byteCount += header.size() + payload.size();
    if (!std::in_range<int32_t>(exported.byteCount))
      unsupported("the frozen graph is over 2 GB, which TensorFlow cannot read");
    file.write(header);
    file.write(payload);
  };
  std::string library;
  for (FuncOp function : graph.getOps<FuncOp>()) {
    if (function != entry && function != initializer) {
      appendField(library, pb::FunctionDefLibrary::kFunctionFieldNumber,
                  serializeFunction(function));
      ++exported.functionCount;
      continue;
    }
    writer.nameNodes(function);
    for (Operation &op : function.front().without_terminator()) {
      write(pb::GraphDef::kNodeFieldNumber, writer.serialize(&op));
      ++exported.nodeCount;
    }
  }
  write(pb::GraphDef::kLibraryFieldNumber, library);
  pb::VersionDef versions;
  versions.set_producer(
      static_cast<int>(graph->getAttrOfType<mlir::IntegerAttr>(producerAttr).getInt()));
  write(pb::GraphDef::kVersionsFieldNumber, versions.SerializeAsString());
  return exported;
}

} // namespace graphkiln::tf
