// Makes one function of the nodes that its results reach.

#include "import/tf/read/Importer.h"

#include "import/InputsFirst.h"
#include "import/tf/format/TensorProto.h"
#include "import/tf/format/graph.pb.h"
#include "lite/Values.h"
#include "support/Job.h"
#include "support/Limits.h"
#include "support/Protobuf.h"

#include <deque>

namespace graphkiln::tf {
namespace {

bool isNextIteration(const RawNode &node) {
  return node.op == "NextIteration" || node.op == "RefNextIteration";
}

mlir::DictionaryAttr attributesFor(MLIRContext *context, const Port &port, bool isImplied = false) {
  mlir::NamedAttrList attrs;
  attrs.set(lite::nameAttr, mlir::StringAttr::get(context, port.key));
  attrs.set(lite::tensorNameAttr, mlir::StringAttr::get(context, port.tensor));
  attrs.set(typeAttrName, DataTypeAttr::get(context, port.type));
  attrs.set(shapeAttrName, shapeAttrFor(context, port.shape));
  if (isImplied)
    attrs.set(impliedAttr, mlir::UnitAttr::get(context));
  return attrs.getDictionary(context);
}

} // namespace

class Importer::Body {
public:
  Body(Importer &importer, const NodeList &nodes, StringRef stem)
      : importer(importer), nodes(nodes), function(makeFunction(importer.symbols, stem)),
        builder(mlir::OpBuilder::atBlockEnd(&function.front())), states(nodes.all().size()) {}

  void addArgument(const Port &port, bool isImplied = false) {
    TensorName name(port.tensor);
    given[{name.node, name.index}] =
        function.front().addArgument(builder.getType<EdgeType>(), locationOf(name.node));
    argumentAttrs.push_back(attributesFor(importer.context, port, isImplied));
  }

  void giveString(StringRef tensor, StringRef value) {
    TensorName name(tensor);
    given[{name.node, name.index}] =
        makeConstant(builder, locationOf(name.node), Tensor::fromStrings({}, {value}),
                     DataType::String)
            .getOutput();
  }

  /// Finds what the outputs and the targets need.
  void reach(ArrayRef<Port> results, ArrayRef<StringRef> targets) {
    for (const Port &port : results)
      read(TensorName(port.tensor), "an output");
    for (StringRef target : targets)
      read(controlEdgeOf(target), "the graph");
    while (!pending.empty()) {
      const RawNode &node = nodes.all()[pending.pop_back_val()];
      for (StringRef input : node.inputs)
        read(TensorName(input), node.name);
    }
  }

  /// Turns the placeholders that were reached into arguments. `declared` lives as long as this.
  void takePlaceholders(std::deque<Port> &declared) {
    for (auto [node, state] : llvm::zip(nodes.all(), states)) {
      if (state.isReached && isPlaceholder(node.op)) {
        addArgument(declared.emplace_back(importer.portFor(node.name)), /*isImplied=*/true);
        state.isReached = false;
      }
    }
  }

  FuncOp build(ArrayRef<Port> results, ArrayRef<StringRef> targets) {
    Values effects;
    for (size_t index : reachedInOrder()) {
      const RawNode &node = nodes.all()[index];
      try {
        states[index].op = create(node, states[index]);
      } catch (const Error &error) {
        throw error.within(text("node ", quote(node.name)));
      }
      if (isNextIteration(node)) {
        states[index].op->setAttr(backEdgeAttr, builder.getIndexAttr(static_cast<int64_t>(index)));
        effects.push_back(controlOutput(states[index].op));
      }
    }
    Values returned;
    SmallVector<mlir::DictionaryAttr> resultAttrs;
    for (const Port &port : results) {
      returned.push_back(edgeFor(TensorName(port.tensor)));
      require(!isControl(returned.back()), quote(port.tensor), " is not a tensor");
      resultAttrs.push_back(attributesFor(importer.context, port));
    }
    for (StringRef target : targets)
      if (TensorName name = controlEdgeOf(target); !isGiven(name))
        effects.push_back(edgeFor(name));
    returned.append(effects);
    lite::setOutputs(function, returned);
    resultAttrs.resize(returned.size());
    function.setAllArgAttrs(argumentAttrs);
    function.setAllResultAttrs(resultAttrs);
    return function;
  }

private:
  struct State {
    bool isReached = false;
    mlir::DictionaryAttr settings;
    /// How each output is spelled by those who read it.
    SmallVector<StringRef, 1> ports;
    Operation *op = nullptr;
  };

  static TensorName controlEdgeOf(StringRef node) {
    TensorName name(node);
    name.isControl = true;
    return name;
  }

  Location locationOf(StringRef name) const { return lite::namedLocation(importer.context, name); }
  bool isGiven(const TensorName &name) const {
    return name.port.empty() && given.contains({name.node, name.index});
  }

  size_t positionOf(const TensorName &name, size_t index) {
    const RawNode &node = nodes.all()[index];
    if (!name.port.empty() && importer.graph.hasFunction(node.op)) {
      const auto &results = importer.graph.function(node.op).results;
      return llvm::find_if(results, [&](auto &result) { return result.name == name.port; }) -
             results.begin();
    }
    return importer.outputs.positionOf(name, node.op, states[index].settings);
  }

  void read(const TensorName &name, StringRef reader) {
    if (isGiven(name))
      return;
    std::optional<size_t> index = nodes.indexOf(name.node);
    if (!index)
      refuse(quote(reader), " needs the node ", quote(name.node), ", which the graph lacks");
    State &state = states[*index];
    if (!std::exchange(state.isReached, true)) {
      require(++importer.nodeCount <= limits::nodes, "the graph has over ", limits::nodes,
              " nodes");
      state.settings = importer.settingsOf(nodes.all()[*index], importer.options.keepsOutputHints)
                           .getDictionary(importer.context);
      pending.push_back(*index);
    }
    if (name.isControl)
      return;
    size_t position = positionOf(name, *index);
    require(position < limits::results, "a node cannot have ", position, " outputs; the limit is ",
            limits::results);
    state.ports.resize(std::max(state.ports.size(), position + 1));
    // Two names for one position mean that we do not know the op's outputs.
    if (!state.ports[position].empty() && name.port != state.ports[position])
      unsupported("the outputs of ", quote(nodes.all()[*index].op), " are not known");
    state.ports[position] = name.port;
    if (importer.options.keepsPorts && !name.port.empty())
      spellings[{*index, position}] = text(name.port, ':', name.index);
  }

  /// The node that an input comes from, unless it is given or closes a loop.
  std::optional<size_t> producerOf(const TensorName &name) const {
    std::optional<size_t> index = isGiven(name) ? std::nullopt : nodes.indexOf(name.node);
    return index && !isNextIteration(nodes.all()[*index]) ? index : std::nullopt;
  }

  std::vector<size_t> reachedInOrder() const {
    auto roots = llvm::filter_to_vector(llvm::seq(states.size()),
                                        [&](size_t index) { return states[index].isReached; });
    auto inputsOf = [&](size_t index) {
      SmallVector<size_t> producers;
      for (StringRef input : nodes.all()[index].inputs)
        if (std::optional<size_t> producer = producerOf(TensorName(input)))
          producers.push_back(*producer);
      return producers;
    };
    return inputsFirst<size_t>(roots, inputsOf, [&](size_t index, size_t) {
      refuse("node ", quote(nodes.all()[index].name), " depends on itself");
    });
  }

  Value edgeFor(const TensorName &name) {
    if (isGiven(name))
      return given[{name.node, name.index}];
    size_t index = nodes.indexOf(name.node).value_or(0);
    Operation *op = states[index].op;
    if (name.isControl)
      return controlOutput(op);
    size_t position = positionOf(name, index);
    require(position < dataOutputs(op).size(), quote(name.node), " has no output ", position);
    return op->getResult(position);
  }

  Operation *create(const RawNode &node, const State &state) {
    Values data;
    Values controls;
    std::optional<size_t> backEdge;
    for (StringRef input : node.inputs) {
      TensorName name(input);
      if (isGiven(name) && name.isControl)
        continue;
      if (isGiven(name) || producerOf(name))
        (name.isControl ? controls : data).push_back(edgeFor(name));
      else
        backEdge = nodes.indexOf(name.node);
    }
    require(!backEdge || node.op.ends_with("Merge"), "only a Merge may read a NextIteration");
    if (node.op == "Const" || node.op == "HostConst")
      return createConstant(node, controls);
    data.append(controls);
    Operation *op = createNode(node, state, data);
    if (backEdge)
      op->setAttr(backEdgeAttr, builder.getIndexAttr(static_cast<int64_t>(*backEdge)));
    return op;
  }

  Operation *createConstant(const RawNode &node, ValueRange controls) {
    StringRef wire;
    node.forEachAttr([&](StringRef name, StringRef value) {
      if (name == "value")
        wire = bytesField(value, pb::AttrValue::kTensorFieldNumber);
    });
    require(!wire.empty(), "the constant has no value");
    std::optional<RepeatedNumber> repeated = decodeRepeatedNumber(wire);
    Tensor value =
        repeated ? repeated->number : decodeTensor(sliceOf(importer.graph.bytes(), wire));
    auto stated =
        llvm::dyn_cast_if_present<DataTypeAttr>(importer.settingsOf(node, false).get("dtype"));
    DataType type = stated ? stated.getValue() : dataTypeStoredAs(value.dtype());
    if (!repeated)
      return makeConstant(builder, locationOf(node.name), value, type, controls);

    auto part = [&](StringRef name, const Tensor &tensor, DataType partType) {
      return makeConstant(builder, locationOf(text(node.name, '/', name)), tensor, partType,
                          controls)
          .getOutput();
    };
    Tensor sizes = Tensor::fromInts(DType::Int32, std::ssize(repeated->shape), repeated->shape);
    Values operands{part("dims", sizes, dataTypeStoredAs(DType::Int32)),
                    part("value", value, type)};
    return makeNode(builder, locationOf(node.name), "Fill", operands, 1,
                    builder.getNamedAttr("T", DataTypeAttr::get(importer.context, type)));
  }

  Operation *createNode(const RawNode &node, const State &state, ValueRange edges) {
    StringRef kind = node.op;
    mlir::NamedAttrList settings(state.settings);
    if (importer.graph.hasFunction(kind)) {
      settings = callSettings(kind);
      kind = "StatefulPartitionedCall";
    }
    if (Operation *op = replaceStub(node, kind, settings, edges))
      return op;
    for (mlir::NamedAttribute setting : llvm::to_vector(settings))
      settings.set(setting.getName(), importer.withFunctionsImported(setting.getValue()));
    if (importer.options.variablesByNode && kind == "VarHandleOp" && importer.callStack.empty())
      settings.set("shared_name", builder.getStringAttr(node.name));
    if (importer.options.keepsOutputHints)
      settings.set("_output_types", typeList(importer.outputs.typesOf(kind, state.settings)));
    NodeOp op = makeNode(builder, locationOf(node.name), kind, edges, state.ports.size(), settings);
    if (importer.options.keepsPorts && kind == node.op && !importer.callStack.empty())
      op->setAttr(portsAttr, portsOf(&state - states.data()));
    return op;
  }

  /// Null unless the node calls a stub.
  Operation *replaceStub(const RawNode &node, StringRef kind, const mlir::NamedAttrList &call,
                         ValueRange edges) {
    auto name = llvm::dyn_cast_if_present<mlir::FlatSymbolRefAttr>(call.get("f"));
    if (!importer.options.replacesStubs || !name || !kind.ends_with("PartitionedCall"))
      return nullptr;
    const RawFunction &callee = importer.graph.function(name.getValue());
    std::optional<ImplementedOp> op = opBehindStub(importer.context, callee);
    if (!op)
      return nullptr;
    // The shapes of a stub's results are arbitrary.
    op->settings.set("_output_types", callSettings(name.getValue()).get("Tout"));
    size_t count = std::max(callee.results.size(), states[&node - nodes.all().data()].ports.size());
    return makeNode(builder, locationOf(node.name), op->kind, edges, count, op->settings);
  }

  /// For a node that has the name of a function as its op.
  mlir::NamedAttrList callSettings(StringRef name) {
    const RawFunction &callee = importer.graph.function(name);
    auto typesOf = [&](ArrayRef<RawFunction::Parameter> parameters) {
      return typeList(llvm::map_to_vector(parameters, [](auto &p) { return p.type; }));
    };
    mlir::NamedAttrList settings;
    settings.set("f", mlir::FlatSymbolRefAttr::get(importer.context, name));
    settings.set("Tin", typesOf(callee.arguments));
    settings.set("Tout", typesOf(callee.results));
    return settings;
  }

  mlir::ArrayAttr typeList(ArrayRef<DataType> types) {
    return builder.getArrayAttr(llvm::map_to_vector(types, [&](DataType type) -> mlir::Attribute {
      return builder.getAttr<DataTypeAttr>(type);
    }));
  }

  mlir::ArrayAttr portsOf(size_t index) {
    SmallVector<StringRef> ports;
    for (size_t position = 0; position < states[index].ports.size(); ++position)
      ports.push_back(spellings[{index, position}]);
    return builder.getStrArrayAttr(ports);
  }

  Importer &importer;
  const NodeList &nodes;
  FuncOp function;
  mlir::OpBuilder builder;
  std::vector<State> states;
  SmallVector<size_t> pending;
  llvm::DenseMap<std::pair<StringRef, unsigned>, Value> given;
  std::map<std::pair<size_t, size_t>, std::string> spellings;
  SmallVector<mlir::DictionaryAttr> argumentAttrs;
};

FuncOp Importer::importSlice(const Slice &slice, StringRef stem) {
  Body body(*this, graph.nodes(), stem);
  for (const auto &[tensor, value] : slice.strings)
    body.giveString(tensor, value);
  for (auto [index, input] : llvm::enumerate(slice.inputs))
    body.addArgument(input, /*isImplied=*/index < slice.optionalInputs);
  SmallVector<StringRef> targets(slice.targets.begin(), slice.targets.end());
  body.reach(slice.outputs, targets);
  std::deque<Port> placeholders;
  if (slice.takesPlaceholders)
    body.takePlaceholders(placeholders);
  return body.build(slice.outputs, targets);
}

FuncOp Importer::importFunction(StringRef name) {
  throwIfCancelled();
  if (llvm::is_contained(callStack, name))
    unsupported("function ", quote(name), " calls itself");
  require(std::ssize(callStack) < limits::nesting, "functions are nested over ", limits::nesting,
          " deep");
  const RawFunction &source = graph.function(name);
  callStack.push_back(name);
  // Real models end before this, and are spared the counting.
  constexpr int64_t suspiciousNodes = 100'000;
  if (nodeCount > suspiciousNodes)
    require(graph.inlinedSizeOf(callStack.front()) <= limits::nodes, "the graph has over ",
            limits::nodes, " nodes");
  std::vector<Port> arguments;
  std::vector<Port> results;
  for (const auto &[key, type] : source.arguments)
    arguments.push_back({key, key, type});
  for (auto [result, tensor] : llvm::zip(source.results, source.returned))
    results.push_back({result.name, tensor.str(), result.type});
  Body body(*this, source.nodes, name);
  for (const Port &argument : arguments)
    body.addArgument(argument);
  body.reach(results, source.effects);
  FuncOp function = body.build(results, source.effects);
  callStack.pop_back();
  return function;
}

} // namespace graphkiln::tf
