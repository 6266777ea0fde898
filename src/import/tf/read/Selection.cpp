#include "import/tf/read/Selection.h"

namespace graphkiln::tf {
namespace {

bool fillsTable(StringRef op) {
  return op.starts_with("InitializeTable") || op.starts_with("LookupTableImport");
}

/// Whether a node that nothing reads is more likely left over than meant as an output.
bool isBookkeeping(const RawNode &node) {
  StringRef op = node.op;
  return llvm::is_contained({"NoOp", "Const", "Assert", "PrintV2", "VarHandleOp", "VariableV2",
                             "VarIsInitializedOp", "MergeV2Checkpoints"},
                            op) ||
         op.starts_with("Placeholder") || op.starts_with("Save") || op.ends_with("Summary") ||
         op.starts_with("Resource") != op.starts_with("ResourceGather") || op.ends_with("Exit") ||
         op.ends_with("Switch") || writesThroughRef(op) || fillsTable(op);
}

/// Whether the node lies in a branch or a loop of TensorFlow 1, right behind its Switch.
bool isPivot(const RawNode &node, const NodeList &nodes) {
  if (node.op != "Identity" || node.inputs.empty())
    return false;
  std::optional<size_t> input = nodes.indexOf(TensorName(node.inputs.front()).node);
  return input && nodes.all()[*input].op.ends_with("Switch");
}

/// Whether the op's further outputs only serve training or control flow.
bool hasOneRealOutput(StringRef op) {
  return op.starts_with("FusedBatchNorm") || op.ends_with("Merge") || op.ends_with("WithLogits");
}

std::vector<std::string> sinksOf(Importer &importer) {
  const NodeList &nodes = importer.file().nodes();
  llvm::DenseSet<StringRef> read;
  for (const RawNode &node : nodes.all())
    for (StringRef input : node.inputs)
      read.insert(TensorName(input).node);
  std::vector<std::string> sinks;
  for (const RawNode &node : nodes.all()) {
    if (read.contains(node.name) || isBookkeeping(node) || isPivot(node, nodes))
      continue;
    size_t count = hasOneRealOutput(node.op) ? 1 : importer.outputCountOf(node);
    sinks.push_back(text(node.name, count > 1 ? ":0" : ""));
    for (size_t index = 1; index < count; ++index)
      sinks.push_back(text(node.name, ':', index));
  }
  require(!sinks.empty(), "cannot tell the graph's outputs\nname them with --output-tensor");
  return sinks;
}

bool isSameTensor(StringRef a, StringRef b) {
  TensorName first(a);
  TensorName second(b);
  return first.node == second.node && first.index == second.index;
}

Slice sliceFor(Importer &importer, StringRef name, const Signature &signature) {
  Slice slice{.inputs = signature.inputs, .outputs = signature.outputs, .signature = name.str()};
  for (const Port &port : llvm::concat<Port>(slice.inputs, slice.outputs))
    if (port.tensor.empty())
      unsupported(quote(port.key), " of signature ", quote(name),
                  " is sparse or ragged, which a .tflite file cannot hold");
  for (Port &input : slice.inputs) {
    // Old exporters leave the type or the shape out of a signature, or call any shape a scalar.
    Port declared = importer.portFor(input.tensor);
    if (input.type == DataType::Invalid)
      input.type = declared.type;
    if (!input.shape.hasRank() || (input.shape.rank() == 0 && declared.shape.hasRank()))
      input.shape = declared.shape;
  }
  return slice;
}

using Slices = std::vector<Slice>;

Slices chosenSignatures(Importer &importer, const MetaGraph &meta, const SourceOptions &options) {
  std::vector<std::string> offered;
  for (const auto &[name, signature] : meta.signatures)
    offered.insert(name == defaultSignature ? offered.begin() : offered.end(), name);
  // Keras 3 exports its one function under both names.
  if (options.tfInterface && options.signatures.empty() &&
      offered == std::vector<std::string>{defaultSignature.str(), "serve"})
    offered.pop_back();
  Slices slices;
  for (const std::string &name : chooseSignatures(offered, options))
    slices.push_back(sliceFor(importer, name, meta.signatures.at(name)));
  return slices;
}

/// The operand of a call that `edge` becomes, if that is its only use.
mlir::OpOperand *onlyUseByCall(Value edge) {
  return edge.hasOneUse() && isCall(edge.use_begin()->getOwner()) ? &*edge.use_begin() : nullptr;
}

/// Where each input stands in the user's function: two calls down.
std::optional<SmallVector<unsigned>> positionsAsCalled(FuncOp entry,
                                                       const mlir::SymbolTable &symbols) {
  SmallVector<unsigned> positions;
  for (Value input : entry.getArguments()) {
    mlir::OpOperand *outer = onlyUseByCall(input);
    FuncOp wrapper = outer ? functionOf(outer->getOwner(), "f", symbols) : nullptr;
    if (!wrapper || outer->getOperandNumber() >= wrapper.getNumArguments())
      return {};
    mlir::OpOperand *inner = onlyUseByCall(wrapper.getArgument(outer->getOperandNumber()));
    if (!inner)
      return {};
    positions.push_back(inner->getOperandNumber());
  }
  return positions;
}

} // namespace

Slice selectTensors(Importer &importer, const SourceOptions &options) {
  const NodeList &nodes = importer.file().nodes();
  Slice slice{.takesPlaceholders = true, .signature = defaultSignature.str()};
  for (const InputTensor &input : options.inputs) {
    if (llvm::any_of(slice.inputs,
                     [&](const Port &p) { return isSameTensor(p.tensor, input.name); }))
      usageError("input ", quote(input.name), " is named twice");
    Port port = importer.portFor(input.name);
    const RawNode &node = nodes.all()[nodes.indexOf(TensorName(input.name).node).value_or(0)];
    if (input.shape)
      port.shape = importer::fixedShape(
          input.name, node.op.starts_with("Placeholder") ? port.shape : lite::Shape::unranked(),
          lite::Shape::of(*input.shape));
    slice.inputs.push_back(port);
  }
  for (const std::string &name : options.outputs.empty() ? sinksOf(importer) : options.outputs)
    slice.outputs.push_back(importer.portFor(name));
  return slice;
}

Slices selectSignatures(Importer &importer, const MetaGraph &meta, const SourceOptions &options) {
  Slices slices = chosenSignatures(importer, meta, options);
  if (slices.empty()) {
    require(!options.outputs.empty(), "the SavedModel has no signature\n",
            meta.hasObjects ? "save it with tf.saved_model.save(model, path, signatures=...)"
                            : "name its tensors with --input-tensor and --output-tensor");
    return {selectTensors(importer, options)};
  }
  auto hasTensorName = [](const Slice &, const Port &port, StringRef name) {
    return isSameTensor(port.tensor, name);
  };
  auto cutAt = [&](Slice &slice, StringRef name) -> std::optional<Port> {
    if (!importer.file().nodes().indexOf(TensorName(name).node))
      return std::nullopt;
    return importer.portFor(name);
  };
  importer::PortChooser<Slice>{slices, hasTensorName, cutAt}.apply(options);
  for (Slice &slice : slices)
    if (size_t own = meta.signatures.at(slice.signature).inputs.size();
        slice.inputs.size() > own || !options.outputs.empty())
      slice.optionalInputs = own;
  return slices;
}

std::vector<std::string> tableInitializersOf(const GraphFile &graph) {
  std::vector<std::string> names;
  for (const RawNode &node : graph.nodes().all())
    if (fillsTable(node.op))
      names.push_back(node.name.str());
  return names;
}

void orderInputsAsCalled(ModuleOp module) {
  mlir::SymbolTable symbols(module);
  for (FuncOp entry : lite::entryFunctions(module)) {
    std::optional<SmallVector<unsigned>> positions = positionsAsCalled(entry, symbols);
    if (!positions)
      continue;
    unsigned count = entry.getNumArguments();
    auto order = llvm::to_vector(llvm::seq(count));
    llvm::stable_sort(order,
                      [&](unsigned a, unsigned b) { return (*positions)[a] < (*positions)[b]; });
    SmallVector<mlir::DictionaryAttr> attrs;
    for (unsigned index : order) {
      Value input = entry.getArgument(index);
      input.replaceAllUsesWith(entry.front().addArgument(input.getType(), input.getLoc()));
      attrs.push_back(entry.getArgAttrDict(index));
    }
    entry.front().eraseArguments(0, count);
    entry.setAllArgAttrs(attrs);
  }
}

} // namespace graphkiln::tf
