#include "import/onnx/Interface.h"

#include "import/onnx/Schedule.h"
#include "import/onnx/format/ElementTypes.h"
#include "import/onnx/format/TensorLoader.h"

namespace graphkiln::onnx {
namespace {

using lite::Dim;
using lite::Shape;

/// What a graph says about each of its tensors.
class Directory {
public:
  explicit Directory(const Graph &graph) : graph(graph) {
    for (const auto *infos : {&graph.inputs, &graph.outputs, &graph.annotations})
      for (const ValueInfo &info : *infos)
        declared.try_emplace(info.name, &info);
    for (const StoredTensor &initializer : graph.initializers)
      initializers.try_emplace(initializer.name, &initializer);
    for (const NodeDef &node : graph.nodes)
      computed.insert_range(node.outputs);
    for (const NodeDef &node : graph.nodes)
      if (node.op == "ZipMap" ||
          (node.op == "Identity" && !node.inputs.empty() && zipped.contains(node.inputs.front())))
        zipped.insert_range(node.outputs);
  }

  bool isOwnInput(StringRef name) const {
    return !initializers.contains(name) && !computed.contains(name);
  }

  const Graph &graph;
  llvm::DenseMap<StringRef, const ValueInfo *> declared;
  llvm::DenseMap<StringRef, const StoredTensor *> initializers;
  llvm::DenseSet<StringRef> computed;
  /// The maps from classes to scores, which become tensors.
  llvm::DenseSet<StringRef> zipped;
};

/// Exporters write these where they mean no name, so two of them need not be equal.
bool isPlaceholder(StringRef name) {
  return llvm::is_contained({"", "?", "-1", "None", "none", "unk", "dynamic", "unknown"}, name);
}

/// Sizes of one name may be equal. A name that one tensor repeats is more often a placeholder.
bool isSharedName(const DeclaredDim &dim, ArrayRef<DeclaredDim> all) {
  return !isPlaceholder(dim.name) &&
         llvm::count_if(all, [&](const DeclaredDim &other) { return other.name == dim.name; }) == 1;
}

Shape declaredShape(const ValueInfo &info, const SourceOptions &options) {
  if (!info.shape)
    return Shape::unranked();
  lite::Dims dims;
  for (const DeclaredDim &dim : *info.shape) {
    if (dim.size >= 0)
      dims.push_back(dim.size);
    else if (auto fixed = options.dims.find(dim.name.str()); fixed != options.dims.end())
      dims.push_back(fixed->second);
    else
      dims.push_back(isSharedName(dim, *info.shape) ? Dim::derived(dim.name) : Dim::anonymous());
  }
  return dims;
}

DType declaredType(const ValueInfo &info) {
  try {
    if (!info.isTensor)
      unsupported("a .tflite file takes and gives only tensors, not sequences, maps or optionals");
    return info.elementType == 0 ? DType::Float32 : dtypeNumbered(info.elementType);
  } catch (const Error &error) {
    throw error.within(quote(info.name));
  }
}

void requireKnownDims(const Directory &directory, const SourceOptions &options) {
  std::set<std::string> known;
  for (const auto &entry : directory.declared)
    if (entry.second->shape)
      for (const DeclaredDim &dim : *entry.second->shape)
        if (!dim.name.empty())
          known.insert(dim.name.str());
  for (const auto &[name, size] : options.dims)
    require(known.contains(name), "--dim names ", quote(name),
            ", but the model has no such dimension\nits own are ",
            quoteList(std::vector(known.begin(), known.end())));
}

/// The ports by name, with the shapes that the user gives them.
struct Choice {
  struct Port {
    StringRef key;
    Shape shape = Shape::unranked();
  };
  std::vector<Port> inputs, outputs;
};

Choice choosePorts(const Directory &directory, const SourceOptions &options) {
  std::vector<Choice> choices(1);
  for (const ValueInfo &input : directory.graph.inputs)
    if (directory.isOwnInput(input.name) && directory.declared.at(input.name) == &input)
      choices.front().inputs.push_back({input.name});
  llvm::DenseSet<StringRef> seen;
  for (const ValueInfo &output : directory.graph.outputs)
    if (seen.insert(output.name).second)
      choices.front().outputs.push_back({output.name});
  auto cutAt = [&](Choice &, StringRef name) {
    bool exists = !name.empty() && !directory.isOwnInput(name);
    return exists || directory.declared.contains(name) ? std::optional(Choice::Port{name})
                                                       : std::nullopt;
  };
  importer::PortChooser<Choice>{choices, [](auto &&...) { return false; }, cutAt}.apply(options);
  require(!choices.front().outputs.empty(),
          "the graph has no outputs\nname some with --output-tensor");
  return choices.front();
}

/// An input that a cut leaves without a reader goes, unless the user names it.
void dropUnreadInputs(Choice &choice, const Directory &directory, const SourceOptions &options,
                      ArrayRef<StringRef> outputs) {
  llvm::DenseSet<StringRef> kept;
  for (const InputTensor &input : options.inputs)
    kept.insert(input.name);
  if (options.outputs.empty() &&
      llvm::all_of(kept, [&](StringRef name) { return directory.isOwnInput(name); }))
    return;
  for (const NodeDef *node :
       schedule(directory.graph, outputs, [&](StringRef name) { return kept.contains(name); }))
    kept.insert_range(namesReadBy(*node));
  kept.insert_range(outputs);
  std::erase_if(choice.inputs, [&](const Choice::Port &port) { return !kept.contains(port.key); });
}

std::optional<InputPort> declaredPort(const Directory &directory, const SourceOptions &options,
                                      StringRef name, bool needsShape) {
  if (const StoredTensor *initializer = directory.initializers.lookup(name)) {
    auto [type, sizes] = TensorLoader::typeAndShape(*initializer);
    return InputPort{name, type, Shape::of(sizes)};
  }
  const ValueInfo *info = directory.declared.lookup(name);
  bool isOwn = directory.isOwnInput(name);
  if (!isOwn && (!info || info->elementType == 0 || (needsShape && !info->shape)))
    return std::nullopt;
  require(!info->isTensor || info->elementType != 0, "input ", quote(name), " has no type");
  if (!info->isTensor)
    for (const NodeDef &node : directory.graph.nodes)
      if (llvm::is_contained(node.inputs, name) && resultOfOutsideStep(node))
        unsupported("input ", quote(name), " is a map, and a .tflite file takes only tensors\n",
                    adviceToFeed(node));
  return InputPort{name, declaredType(*info), declaredShape(*info, options)};
}

} // namespace

std::vector<StringRef> Interface::outputNames() const {
  std::vector<StringRef> names;
  for (const OutputPort &output : outputs)
    names.push_back(output.name);
  return names;
}

Interface interfaceOf(const Graph &graph, const SourceOptions &options,
                      function_ref<InputPort(StringRef name)> inferred) {
  Directory directory(graph);
  requireKnownDims(directory, options);
  Interface interface;
  Choice choice = choosePorts(directory, options);
  for (const auto &[name, shape] : choice.outputs) {
    const ValueInfo *info =
        directory.zipped.contains(name) ? nullptr : directory.declared.lookup(name);
    interface.outputs.push_back(
        {name, info && importer::portType(name, declaredType(*info)) == DType::Float16});
  }
  dropUnreadInputs(choice, directory, options, interface.outputNames());
  for (const auto &[name, wanted] : choice.inputs) {
    std::optional<InputPort> declared = declaredPort(directory, options, name, !wanted.hasRank());
    InputPort port = declared ? *declared : inferred(name);
    if (directory.isOwnInput(name))
      port.shape = importer::fixedShape(name, port.shape, wanted);
    else if (wanted.hasRank())
      port.shape = wanted;
    interface.inputs.push_back(port);
  }
  return interface;
}

} // namespace graphkiln::onnx
