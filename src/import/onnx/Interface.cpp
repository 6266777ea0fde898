#include "import/onnx/Interface.h"

#include "import/onnx/Schedule.h"
#include "import/onnx/format/ElementTypes.h"
#include "import/onnx/format/TensorLoader.h"
#include "support/Job.h"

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
  }

  bool isOwnInput(StringRef name) const {
    return !initializers.contains(name) && !computed.contains(name);
  }

  void requireTensor(StringRef name, StringRef flag, ArrayRef<ValueInfo> usual) const {
    if (!name.empty() && (declared.contains(name) || !isOwnInput(name)))
      return;
    std::vector<std::string> names;
    for (const ValueInfo &info : usual)
      if (!initializers.contains(info.name))
        names.push_back(info.name.str());
    refuse(flag, " names ", quote(name), ", but the model has no such tensor\nits own are ",
           quoteList(names));
  }

  const Graph &graph;
  llvm::DenseMap<StringRef, const ValueInfo *> declared;
  llvm::DenseMap<StringRef, const StoredTensor *> initializers;
  llvm::DenseSet<StringRef> computed;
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

/// A size of -1 keeps the symbol that the model gives it.
Shape overriddenShape(const InputPort &port, ArrayRef<int64_t> sizes, bool mustKeepRank) {
  lite::Dims dims = Shape::of(sizes).dims();
  if (!port.shape.hasRank())
    return dims;
  if (port.shape.rank() != std::ssize(sizes)) {
    require(!mustKeepRank, "input ", quote(port.name), " has shape ", port.shape,
            ", so --input-tensor must give it ", counted(port.shape.rank(), "size"));
    return dims;
  }
  for (auto [dim, declared] : llvm::zip_equal(dims, port.shape.dims()))
    if (dim.isAnonymous() && !declared.isStatic())
      dim = declared;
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

std::vector<OutputPort> chooseOutputs(const Directory &directory, const SourceOptions &options) {
  SmallVector<StringRef> names(options.outputs.begin(), options.outputs.end());
  for (StringRef name : names)
    directory.requireTensor(name, "--output-tensor", directory.graph.outputs);
  if (names.empty())
    for (const ValueInfo &output : directory.graph.outputs)
      names.push_back(output.name);
  require(!names.empty(), "the graph has no outputs\nname some with --output-tensor");

  std::vector<OutputPort> ports;
  for (StringRef name : llvm::SetVector<StringRef>(names.begin(), names.end())) {
    const ValueInfo *info = directory.declared.lookup(name);
    ports.push_back({name, info && portType(name, declaredType(*info)) == DType::Float16});
  }
  return ports;
}

/// The graph's inputs in their order, then the tensors at which it is cut. An input that a cut
/// leaves without a reader goes, unless the user names it.
SmallVector<StringRef> chooseInputs(const Directory &directory, const SourceOptions &options,
                                    ArrayRef<StringRef> outputs) {
  llvm::SetVector<StringRef> named;
  for (const InputTensor &input : options.inputs) {
    directory.requireTensor(input.name, "--input-tensor", directory.graph.inputs);
    named.insert(input.name);
  }
  bool isCut = !options.outputs.empty() ||
               llvm::any_of(named, [&](StringRef name) { return !directory.isOwnInput(name); });
  llvm::DenseSet<StringRef> read(outputs.begin(), outputs.end());
  if (isCut)
    for (const NodeDef *node :
         schedule(directory.graph, outputs, [&](StringRef name) { return named.contains(name); }))
      read.insert_range(namesReadBy(*node));

  llvm::SetVector<StringRef> chosen;
  for (const ValueInfo &input : directory.graph.inputs)
    if (named.contains(input.name) ||
        (directory.isOwnInput(input.name) && (!isCut || read.contains(input.name))))
      chosen.insert(input.name);
  chosen.insert_range(named);
  return SmallVector<StringRef>(chosen.getArrayRef());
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
  return InputPort{name, declaredType(*info), declaredShape(*info, options)};
}

} // namespace

DType portType(StringRef name, DType declared) {
  if (declared == DType::Int4 || declared == DType::UInt4)
    unsupported(quote(name), ": 4-bit integers are supported only as weights");
  if (declared == DType::Float16 || computeType(declared) == declared)
    return declared;
  warn(text(quote(name), " is ", declared, " in the model, and float32 in the result"));
  return DType::Float32;
}

bool movesChannels(const lite::Shape &shape, const SourceOptions &options) {
  return options.channelsLast && shape.hasRank() && (shape.rank() == 4 || shape.rank() == 5);
}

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
  interface.outputs = chooseOutputs(directory, options);
  for (StringRef name : chooseInputs(directory, options, interface.outputNames())) {
    auto given = llvm::find_if(options.inputs, [&](const auto &in) { return in.name == name; });
    const Ints *sizes = given != options.inputs.end() && given->shape ? &*given->shape : nullptr;
    std::optional<InputPort> declared = declaredPort(directory, options, name, !sizes);
    InputPort port = declared ? *declared : inferred(name);
    if (sizes && movesChannels(port.shape, options) && sizes->size() > 1)
      require(
          !differ(port.shape[1], Shape::of(*sizes)[1]), "input ", quote(name), " has shape ",
          port.shape,
          "\ngive --input-tensor its sizes in the model's own layout, even with --channels-last");
    if (sizes)
      port.shape = overriddenShape(port, *sizes, directory.isOwnInput(name));
    interface.inputs.push_back(port);
  }
  return interface;
}

} // namespace graphkiln::onnx
